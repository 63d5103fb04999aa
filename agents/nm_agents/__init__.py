"""Agents for nm-envs. They plug into the suite through entry points, as a stranger's would."""
