"""Rules written once, and the Gymnasium environments that are made from them."""
