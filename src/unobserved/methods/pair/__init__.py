"""Which of two variables is the cause."""
