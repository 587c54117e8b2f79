"""From a performer wearing devices to a body and its mounts.

What needs a pipeline, a disk or a clock is in later rooms: `pipeline.glimpses` picks the poses that the fit looks at,
`offline.calibrate` chooses a recording's calibration, and `service.performer.routine` leads a live performer to one.
"""
