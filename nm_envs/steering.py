"""The characters that can steer a terminal: controls, and those that reorder a line."""

import re

STEERING = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
