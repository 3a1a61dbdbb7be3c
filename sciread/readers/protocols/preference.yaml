blind: true
guidelines: |
  Read both texts to the end before you choose. Prefer the one that is true to the paper and says
  what matters in it; after that, the one that is better written. Do not reward length or a
  confident tone. Look at the source whenever the two differ on a fact.

  Which text is A and which is B means nothing. Choose Tie only if you would as soon have either.
questions:
  - name: better
    unit: pair
    prompt: Which would you rather put in the paper?
