"""Prints, as JSON, the bones and expressions that the `vmcp` package hears on a port up to the first Apply.

It is a program because that package can be opened only once in a process.
"""

import json
import sys
import time

from vmcp import events
from vmcp.facades import on_receive
from vmcp.osc import OSC
from vmcp.osc.backend.osc4py3 import as_eventloop

if __name__ == "__main__":
    bones, shapes, applies = [], [], []
    with OSC(as_eventloop).open() as osc:
        receiver = osc.create_receiver("127.0.0.1", int(sys.argv[1]), "test").open()
        on_receive(receiver, events.BoneTransformEvent, bones.append)
        on_receive(receiver, events.BlendShapeEvent, shapes.append)
        on_receive(receiver, events.BlendShapeApplyEvent, applies.append)
        print("listening", flush=True)
        deadline = time.monotonic() + 30
        while not applies and time.monotonic() < deadline:
            osc.run()
            time.sleep(0.002)
    rotations = {each.joint.value: [getattr(each.rotation, part) for part in "xyzw"] for each in bones}
    print(json.dumps([rotations, {each.key: each.value for each in shapes}, len(applies)]))
