"""What a study holds, as plain data: papers, outputs, the protocol, labels, scores and flags."""
