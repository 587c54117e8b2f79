"""Frame in, StepResult out, for one performer. `pipeline` has the step, and `goals` the cost that it minimises."""
