"""A study that asks about pairs and key points, and takes several options and free text."""

PROTOCOL = """error_kinds: [Hype, wrong unit]
questions:
  - {name: better, unit: pair, prompt: Which is better?}
  - {name: why, unit: pair, text: true, optional: true}
  - {name: covered, unit: point, options: [Missing, Partly, Covered]}
  - {name: support, unit: claim, options: [Unsupported, Partial, Supported]}
  - {name: clarity, unit: output, options: [1, 2, 3]}
  - {name: faults, unit: output, options: [Wordy, "Vague, or unclear", Off topic], multiple: true}
  - {name: mend, unit: output, text: true, optional: true}
"""
POINTS = ["Pruning keeps accuracy.", "It is cheap, and fast.", "=The code is public."]
TEXTS = {"bart": "Pruning works. It is cheap.", "gpt": "Pruning is free.", "t5": "Pruning is free."}
OUTPUTS = [
    *(
        {"id": f"p1-{system}", "paper": "p1", "system": system, "source": "We prune.", "output": text}
        | {"contributions": POINTS}
        for system, text in TEXTS.items()
    ),
    {"id": "p1-tldr", "paper": "p1", "system": "pegasus", "task": "tldr", "output": "Prune it."},
    {
        "id": "p2-bart",
        "paper": "p2",
        "system": "bart",
        "source": "Nets are slow.",
        "output": "Nets are fast.",
    },
]


def make(desk, protocol=PROTOCOL, outputs=OUTPUTS):
    desk.told = desk.take("outputs", outputs, "--protocol", desk.save("kinds.yaml", protocol))
    return desk


def label_studio(data, *results):
    """One task of a full export, whose one annotation has these (question, value) results."""
    result = [{"from_name": name, "value": value} for name, value in results]
    return [{"id": 7, "data": data, "annotations": [{"completed_by": {"email": "ana"}, "result": result}]}]
