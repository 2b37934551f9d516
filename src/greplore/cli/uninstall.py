"""Take out of a client's settings what `greplore install` put there. Memories are kept."""

import argparse

from greplore.cli.install import add_client_arguments, carry_out, plan_for


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_client_arguments(parser)


def run(args: argparse.Namespace) -> int:
    plan = plan_for(args)
    plan.uninstall()
    where = "this project's settings" if args.project else "your settings"
    carry_out(plan, args, f"greplore is not in {where} for {plan.client.title}.")
    return 0
