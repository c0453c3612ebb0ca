"""Building an exported module for a Cortex-M0+, and running it in Unicorn."""

import functools
import subprocess
from pathlib import Path

import numpy as np
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const as arm

GCC = ["arm-none-eabi-gcc", "-std=c99", "-Os", "-mcpu=cortex-m0plus", "-mthumb"]
DRIVER = Path(__file__).parent / "firmware" / "driver.c"
EVENT = np.dtype(
    [
        *((name, "u4") for name in ("kind", "now_ms", "value")),
        *((name, "u2") for name in ("size_bytes", "priority")),
        *(("source", "u1"), ("radio", "u1"), ("spare", "u2"), ("modes", "u1", 8)),
    ]
)
RESULT = np.dtype([(name, "u4") for name in ("action", "radio", "hold_ms", "checksum")])
PACKET, CORRECT_WAIT, CORRECT_ENERGY, FAILED, SET_CLOCK = range(5)
RAM, RAM_BYTES, STOP = 0x2000_0000, 0x100_0000, 0x100


def events_of(episode):
    packets, events = episode.packets, np.zeros(len(episode.packets), EVENT)
    events["now_ms"] = (packets["time_s"] * 1000).astype(np.int64) % 2**32
    events["size_bytes"], events["source"] = packets["size_bytes"], packets["source"]
    events["priority"] = np.rint(packets["priority"] * 2**15)
    for time_s, radio, mode in episode.link_changes.tolist():
        events["modes"][packets["time_s"].searchsorted(time_s) :, radio] = mode % 256
    return events


def link(program, sources, entry, *options):
    """With no libraries unless `options` add them, so any call of one fails to link."""
    command = [*GCC, "-ffreestanding", "-nostdlib", f"-Wl,-e{entry}", "-o", program, *sources]
    subprocess.run([*command, *options], check=True)
    return Board(program)


class Board:
    def __init__(self, program):
        self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB | unicorn.UC_MODE_MCLASS)
        self.cpu.ctl_set_cpu_model(arm.UC_CPU_ARM_CORTEX_M0)
        self.cpu.mem_map(0, 0x10_0000)
        self.cpu.mem_map(RAM, RAM_BYTES)
        with Path(program).open("rb") as file:
            elf = ELFFile(file)
            segments = list(elf.iter_segments("PT_LOAD"))
            for segment in segments:
                self.cpu.mem_write(segment["p_vaddr"], segment.data())
            sections = [s for s in elf.iter_sections() if s["sh_flags"] & 2]
            self.flash_bytes = sum(s["sh_size"] for s in sections if s["sh_type"] != "SHT_NOBITS")
            table = elf.get_section_by_name(".symtab")
            self.symbols = {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}

    def call(self, name, *arguments):
        for register, value in zip(range(arm.UC_ARM_REG_R0, 99), arguments, strict=False):
            self.cpu.reg_write(register, value)
        self.cpu.reg_write(arm.UC_ARM_REG_SP, RAM + RAM_BYTES)
        self.cpu.reg_write(arm.UC_ARM_REG_LR, STOP | 1)
        self.cpu.emu_start(self.symbols[name], STOP)
        return self.cpu.reg_read(arm.UC_ARM_REG_R0)

    def drive(self, events):
        self.cpu.mem_write(RAM, events.tobytes())
        self.state_bytes = self.call("drive", RAM, len(events), RAM + events.nbytes)
        results = self.cpu.mem_read(RAM + events.nbytes, len(events) * RESULT.itemsize)
        return np.frombuffer(results, RESULT)

    def profile(self, name):
        """From now on, list the instructions and the stack bytes of each call of a function."""
        calls, entry, back, top = [], self.symbols[name] & ~1, None, 0

        @functools.cache
        def decode(address, size):
            """A block's instruction count, and how far it lowers the stack pointer."""
            halves = iter(np.frombuffer(self.cpu.mem_read(address, size), "<u2").tolist())
            count = lowered = 0
            for half in halves:
                count += 1
                if half >> 11 >= 0b11101:  # the first half of a 32-bit instruction
                    next(halves)
                elif half >> 9 == 0b1011010:  # push
                    lowered += 4 * (half & 0x1FF).bit_count()
                elif half >> 7 == 0b101100001:  # sub sp
                    lowered += 4 * (half & 0x7F)
            return count, lowered

        def on_block(cpu, address, size, _):
            nonlocal back, top
            if address == entry:
                back, top = cpu.reg_read(arm.UC_ARM_REG_LR) & ~1, cpu.reg_read(arm.UC_ARM_REG_SP)
                calls.append([0, 0])
            if address == back:
                back = None
            if back is not None:
                count, lowered = decode(address, size)
                depth = lowered and top - cpu.reg_read(arm.UC_ARM_REG_SP) + lowered
                calls[-1] = [calls[-1][0] + count, max(calls[-1][1], depth)]

        self.cpu.hook_add(unicorn.UC_HOOK_BLOCK, on_block)
        return calls
