"""One module per environment: its rules, its reference policy and its scene."""
