"""An invented answer of a chat model, with its claims in both cuts."""

CHAT = """Sure! Here is an overview of the findings:

## Findings

**Growth:** Shade raised growth by 12%. Moss covered **most** roofs.

Copper strips cut growth by half.

Let me know if you would like more detail!"""
STRUCTURED_CUT = [
    "Shade raised growth by 12%.",
    "Moss covered **most** roofs.",
    "Copper strips cut growth by half.",
]
PLAIN_CUT = [
    "Sure!",
    "Here is an overview of the findings:",
    "**Growth:** Shade raised growth by 12%.",
    *STRUCTURED_CUT[1:],
    "Let me know if you would like more detail!",
]


def output_row(name, output=CHAT, **more):
    source = f"Study {name} is about moss on roofs. " + "Shade raised growth by 12% in 40 plots. " * 9
    return {"id": name, "paper": name, "system": "gpt", "source": source, "output": output, **more}


def claims_of(desk, name="chat", study="s.db"):
    (row,) = desk.rows("outputs", study, where=[("id", name)])
    return [claim["text"] for claim in row["claims"]]
