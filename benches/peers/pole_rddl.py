"""The cart and pole of tasks/long/pole.task in pyRDDLGym. It prints the steps a second of a random policy.

An RDDL instance cannot draw its first state, so every episode starts from one.
"""

import random
import tempfile
import time
from pathlib import Path

import pyRDDLGym

STEPS = 10_000
DOMAIN = """
domain pole {
  pvariables {
    x: {state-fluent, real, default = 0.5};
    angle: {state-fluent, real, default = 0.02};
    speed: {state-fluent, real, default = 0.0};
    spin: {state-fluent, real, default = 0.0};
    sine: {interm-fluent, real};
    cosine: {interm-fluent, real};
    drive: {interm-fluent, real};
    swing: {interm-fluent, real};
    way: {action-fluent, int, default = 0};
  };
  cpfs {
    sine = sin[angle];
    cosine = cos[angle];
    drive = (way * 10.0 + 0.05 * spin * spin * sine) / 1.1;
    swing = (9.8 * sine - cosine * drive) / (0.5 * (1.33333333333 - 0.1 * cosine * cosine / 1.1));
    x' = x + 0.02 * speed;
    angle' = angle + 0.02 * spin;
    speed' = speed + 0.02 * (drive - 0.05 * swing * cosine / 1.1);
    spin' = spin + 0.02 * swing;
  };
  reward = if (abs[angle'] > 0.20943951 | abs[x'] > 2.4) then -1.0 else 0.0;
  termination { abs[angle] > 0.20943951 | abs[x] > 2.4; };
}
"""
INSTANCE = """
non-fluents usual { domain = pole; }
instance balance { domain = pole; non-fluents = usual; max-nondef-actions = pos-inf; horizon = 200; discount = 0.95; }
"""


def rate() -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "domain.rddl"), Path(folder, "instance.rddl")]
        for path, text in zip(paths, [DOMAIN, INSTANCE], strict=True):
            path.write_text(text)
        env = pyRDDLGym.make(*map(str, paths))
    env.reset(seed=0)
    ways, begun = random.Random(0).choices([-1, 1], k=STEPS), time.perf_counter()
    for way in ways:
        _, _, terminated, truncated, _ = env.step({"way": way})
        if terminated or truncated:
            env.reset()
    return STEPS / (time.perf_counter() - begun)


if __name__ == "__main__":
    print(max(rate() for _ in range(3)))
