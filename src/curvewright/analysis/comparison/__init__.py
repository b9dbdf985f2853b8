"""Which of several fits is better."""
