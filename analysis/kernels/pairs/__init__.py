"""The kernel of the pair and orientational correlation functions."""
