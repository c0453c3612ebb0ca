"""The node of docs/model.md, compiled to run 16 copies at once, one in each SIMD lane.

lanes, structs, jit      the vector type and the records that compiled code works on
world, state             what is fixed, and what changes
clock -> offers -> actions      the transition, helped by air, budgets and ledger
program -> inputs -> deciders   a policy's choice
rollout, stepper         whole episodes under a program, or one step for each call
"""
