"""Policies: networks, rules and prices, and the file that holds one."""

from multirat.policies.network import Network
from multirat.policies.policy import Method, Policy, load_policy
from multirat.policies.prices import PricePolicy
from multirat.policies.rule import Rule

__all__ = ["Method", "Network", "Policy", "PricePolicy", "Rule", "load_policy"]
