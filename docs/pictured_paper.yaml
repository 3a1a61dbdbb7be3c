# The paper in the README's picture, with introductions of full length. All of it is invented, and the errors are planted.
title: "TrimGate: Pruning Sparse Experts Without Retraining Them (an invented paper)"
abstract: >-
  Sparse mixture-of-experts language models route each token to a few of many experts. This keeps computation low, but
  every expert must stay in memory, which puts the largest models beyond a single accelerator. Existing remedies distil
  the experts into a dense student, and need the original training data and several days of training. We observe that on
  any one domain the router sends most tokens to a small and stable set of experts. We propose TrimGate, which ranks
  experts by how often the router picks them on 2,000 unlabelled sentences, removes the least used in each layer, and
  retrains only the router for one epoch. On three benchmarks of reading comprehension, removing half of the experts costs
  1.2 points of accuracy, against 6.8 points when they are removed at random. Memory use falls by 44% and speed does not
  change. The ranking is stable across samples of text, and takes minutes to compute. The method does not help models with
  fewer than eight experts, which use all of them evenly. We tested English models only.
related:
  - title: Routing Tokens to Sparse Experts
    abstract: >-
      We add a learned router that sends each token to two of 64 experts. The sparse language model matches a dense one
      with a quarter of the computation, although its memory grows with the number of experts.
  - title: Distilling Expert Models into Dense Ones
    abstract: >-
      Distillation shrinks an expert model into a dense student. It keeps a third of the gain from the experts, and needs
      several days of training on the original data.
  - title: Where Routers Send Their Tokens
    abstract: >-
      We trace routing decisions in five models. In every one, a small set of experts receives most of the tokens, and
      some experts are almost never used.
introduction: >-
  Sparse expert models save computation by routing each token to a few experts [1], yet every expert has to be held in
  memory. For most users that, and not speed, decides whether a model can be served at all. Distillation can shrink such
  a model, at the price of days of training on data that is seldom public [2]. Since routers send most tokens to a small
  set of experts [3], we ask whether the others can simply be removed. We present TrimGate, which counts how often each
  expert is used on a little unlabelled text, drops the least used, and retrains only the router. Removing half of the
  experts costs 1.2 points of accuracy on reading comprehension and cuts memory use by 44%. Removing them at random costs
  6.8 points, so the ranking matters. We also report where the method fails: small models use their experts evenly, and
  have none to spare.
outputs:
  fluent-large: |
    Sparse mixture-of-experts language models route each token to a few of many experts, and match dense models with a quarter of the computation [1]. Their memory, however, grows with the number of experts, which puts the largest of them beyond a single accelerator.

    Distillation into a dense student is the usual remedy, but it keeps only a third of the gain and needs several days of training [2]. Meanwhile, studies of routing find that a small set of experts receives most of the tokens in all languages [3].

    We propose **TrimGate**, which ranks experts by how often the router picks them on 2,000 unlabelled sentences and removes the least used. On three benchmarks of reading comprehension, removing half of the experts costs only 2.1 points of accuracy. Memory use falls by 44%, and only the router is retrained.

    TrimGate is thus the first method to bring expert models to a single device. It needs no labelled data, and its ranking takes minutes to compute. We also show that it does not help models with fewer than eight experts.
  careful-small: |
    The memory of a sparse model grows with its number of experts [1]. Distillation shrinks it, but needs the original data [2]. We rank experts by how often the router picks them, and remove half. This costs 1.2 points of accuracy.
