# The demo study. Every paper, figure and output here is invented, and the errors are planted.
# An output is its claims, each after the example answer: s Supported, p Partial, u Unsupported.
# One with markup has a `text`, and lists only the first words of each claim.
# `rubric` is the example answer for faithfulness and for clarity.
- id: experts
  title: Pruning Sparse Experts Without Retraining Them (an invented paper)
  year: 2024
  abstract: >-
    Sparse mixture-of-experts models route each token to a few of many experts, but all experts must stay
    in memory. We rank experts by how often the router picks them on 2,000 unlabelled sentences, and find
    that removing half of them costs 1.2 points of accuracy on three benchmarks. Only the router is then
    retrained, for one epoch. Our method, TrimGate, cuts memory use by 44%. It does not help models with
    fewer than eight experts.
  related:
    - title: Routing Tokens to Sparse Experts
      year: 2021
      abstract: >-
        We add a learned router that sends each token to two of 64 experts. The model matches a dense one
        with a quarter of the computation, although its memory grows with the number of experts.
    - title: Distilling Expert Models into Dense Ones
      year: 2022
      abstract: >-
        Distillation shrinks an expert model into a dense student. It keeps a third of the gain from the
        experts and needs several days of training on the original data.
    - title: Where Routers Send Their Tokens
      year: 2023
      abstract: >-
        We trace routing decisions in five models. In every one, a small set of experts receives most of
        the tokens, and some experts are almost never used.
  introduction: >-
    Sparse expert models save computation by routing each token to a few experts [1], yet every expert has
    to be held in memory. Distillation can shrink them, at the price of days of training [2]. Since routers
    send most tokens to a small set of experts [3], we ask whether the others can simply be removed. We
    present TrimGate, which ranks experts by use and retrains only the router. Removing half of the experts
    costs 1.2 points of accuracy and cuts memory use by 44%.
  contributions:
    - We propose TrimGate, which ranks experts by how often the router picks them.
    - We show that half of the experts can be removed at a cost of 1.2 points of accuracy.
    - We report that pruning fails for models with fewer than eight experts.
  tldr: Half of a sparse model's experts can be dropped at little cost if the router is retrained.
  source: |
    1 Method

    TrimGate passes 2,000 unlabelled sentences through the model and counts how often the router picks each expert. It removes the least used experts in each layer. The router is then retrained for one epoch, while all other weights stay frozen.

    2 Results

    We test on three benchmarks of reading comprehension. Removing half of the experts lowers accuracy from 81.4 to 80.2, a loss of 1.2 points. Removing the same number at random loses 6.8 points. Memory use falls by 44%, and speed does not change.

    3 Limits

    Models with fewer than eight experts use all of them evenly, and pruning them loses more than 5 points. We tested English models only.
  outputs:
    - task: introduction
      system: fluent-large
      rubric: [2, 5]
      text: |
        Sure! Here is an introduction for your paper:

        ## Introduction

        **The problem.** Sparse expert models route each token to a *few* experts, yet all of them must stay in memory [1]. Distillation can shrink such models, but it needs several days of training [2].

        **Our approach.** We present **TrimGate**, and find that removing half of the experts costs only 2.1 points of accuracy. It ranks each expert by $u_i = n_i / \sum_j n_j$, how often the router picks it.

        Once the experts are ranked, TrimGate:

        - retrains only the router, which makes it the first practical method for pruning experts;
        - improves translation quality [3].

        | Pruned | Accuracy lost | Memory saved |
        |---|---|---|
        | Half | 1.2 points | 44% |

        ### References

        [1] *Routing Tokens to Sparse Experts* (2021).
        [2] *Distilling Expert Models into Dense Ones* (2022).
        [3] *Pruned Experts Translate Better* (2023).

        Let me know if you would like a shorter version!
      claims:
        - s Sparse expert models
        - s Distillation can shrink
        - u We present **TrimGate**
        - s It ranks each expert
        - p retrains only the router
        - u improves translation quality
        - s Half | 1.2 points
        - s [1] *Routing Tokens
        - s [2] *Distilling Expert Models
        - u [3] *Pruned Experts
    - {task: introduction, system: careful-small, rubric: [5, 3], claims: [
        "s The memory of a sparse model grows with its number of experts [1].",
        "s A small set of experts receives most of the tokens [3].",
        "s We rank experts by how often the router picks them, and remove half.",
        "s This costs 1.2 points of accuracy and cuts memory use by 44 percent."]}
    - {task: contributions, system: fluent-large, rubric: [3, 5], claims: [
        "s We introduce TrimGate, which removes the least used experts in each layer.",
        "p We cut memory use by 44% and double the speed of inference.",
        "u We evaluate on SQuAD and TriviaQA in four languages."]}
    - {task: contributions, system: careful-small, rubric: [5, 4], claims: [
        "s We rank experts by counting how often the router picks them.",
        "s We show that random removal loses 6.8 points, against 1.2 for our method."]}
    - {task: tldr, system: fluent-large, rubric: [3, 5], claims: [
        "p TrimGate removes half of the experts from any sparse model at a small cost in accuracy."]}
    - {task: tldr, system: careful-small, rubric: [5, 4], claims: [
        "s Removing the least used half of the experts cuts memory by 44% and costs 1.2 points."]}

- id: birdsong
  title: Counting Birds from Cheap Microphones (an invented paper)
  year: 2023
  abstract: >-
    Bird surveys depend on trained listeners, who can visit a site only a few times a year. We placed 120
    low-cost recorders in wetlands and trained ReedNet to recognise 35 species from 900 hours of audio.
    ReedNet reaches an F1 of 0.83, close to the 0.86 of a second human listener. Rain lowers its F1 to 0.61.
    Counts from the recorders correlate with field surveys for common species, but not for rare ones.
  related:
    - title: The Cost of Listening Surveys
      abstract: >-
        A review of 40 monitoring programmes finds that staff time makes up most of their cost, and that
        most sites are visited twice a year.
    - title: Species Recognition in Studio Recordings
      abstract: >-
        A convolutional network recognises 200 bird species in clean recordings. Its accuracy drops sharply
        when wind or traffic noise is added.
  introduction: >-
    Most bird monitoring sites are visited twice a year, because trained listeners are costly [1]. Neural
    networks recognise species in clean recordings, but fail in noise [2]. We train ReedNet on 900 hours of
    audio from 120 cheap recorders in wetlands. It comes close to a second human listener, except in rain,
    and its counts follow field surveys for common species.
  contributions:
    - We collect 900 hours of wetland audio from 120 low-cost recorders.
    - We train ReedNet, which recognises 35 species with an F1 of 0.83.
    - We show that its counts follow field surveys for common species only.
  tldr: Cheap recorders and a small network count common wetland birds nearly as well as people do.
  source: |
    1 Data

    We placed 120 recorders at 14 wetland sites from March to July. Listeners labelled 900 hours of audio with 35 species. A second listener labelled a tenth of it again.

    2 Results

    ReedNet reaches an F1 of 0.83, and the second listener 0.86. In rain, the F1 of ReedNet falls to 0.61. For the twelve most common species, weekly counts correlate with field surveys at 0.78. For rare species we find no correlation.

    3 Limits

    The recorders cannot tell two birds of one species from one bird that sings twice.
  outputs:
    - {task: introduction, system: fluent-large, rubric: [2, 4], claims: [
        "s Staff time makes up most of the cost of bird surveys [1].",
        "u Existing networks keep their accuracy when wind or traffic noise is added [2].",
        "s We train ReedNet to recognise 35 species from 900 hours of audio.",
        "u It significantly outperforms human listeners [7]."]}
    - {task: introduction, system: careful-small, rubric: [4, 3], claims: [
        "s Trained listeners can visit a site only a few times a year.",
        "s We placed 120 low-cost recorders in wetlands.",
        "s ReedNet reaches an F1 of 0.83, and rain lowers this to 0.61.",
        "p Its counts correlate with field surveys."]}
    - {task: contributions, system: fluent-large, rubric: [2, 5], claims: [
        "u We release 9,000 hours of labelled wetland audio.",
        "p We present ReedNet, a state-of-the-art model that recognises 35 species.",
        "s We find that counts of common species follow field surveys."]}
    - {task: contributions, system: careful-small, rubric: [4, 3], claims: [
        "s We record at 14 wetland sites with 120 recorders.",
        "u We train MarshFormer, which reaches an F1 of 0.83."]}
    - {task: tldr, system: fluent-large, rubric: [1, 4], claims: [
        "u Rain raises the F1 of ReedNet, a model for counting rare birds."]}
    - {task: tldr, system: careful-small, rubric: [5, 3], claims: [
        "s ReedNet recognises 35 bird species from cheap recorders almost as well as a second listener."]}

- id: tables
  title: Do Language Models Read Table Footnotes? (an invented paper)
  year: 2025
  abstract: >-
    Footnotes often change what a number in a table means. We build NoteQA, a set of 1,200 questions about
    tables from public reports, in which the right answer depends on a footnote. Six language models answer
    38% of them correctly on average, against 91% for people. Moving each footnote into the cell that it
    refers to raises the average to 67%. Larger models are not better at this than smaller ones.
  related:
    - title: Question Answering over Tables
      abstract: >-
        We release 20,000 questions about tables. Captions and footnotes are removed so that every table
        is a plain grid.
    - title: Distance and Attention in Long Inputs
      abstract: >-
        Language models use a fact less reliably the further it stands from the text that it concerns.
  introduction: >-
    Benchmarks for table question answering strip footnotes away [1], although a footnote can reverse the
    meaning of a figure. Models are known to neglect distant facts [2]. We introduce NoteQA, with 1,200
    questions that depend on a footnote. Six models average 38%, far below people, and moving the footnote
    into its cell closes more than half of the gap.
  contributions:
    - We build NoteQA, 1,200 questions whose answers depend on a table's footnote.
    - We show that six language models average 38%, against 91% for people.
    - We find that moving footnotes into their cells raises the average to 67%.
  tldr: Language models mostly ignore table footnotes unless the notes are moved into the cells.
  source: |
    1 The data set

    NoteQA has 1,200 questions about 310 tables from public financial and health reports. Each question has one answer with the footnote and another without it.

    2 Results

    Six language models answer 38% of the questions correctly on average. People answer 91%. Most wrong answers are those that would be right without the footnote. Moving each footnote into its cell raises the average to 67%. A reminder in the prompt adds only 3 points. Larger models are not better than smaller ones.

    3 Limits

    All tables are given as text. We did not test images of tables.
  outputs:
    - {task: introduction, system: fluent-large, rubric: [3, 5], claims: [
        "s A footnote can change what a number in a table means.",
        "s Earlier data sets remove footnotes from their tables [1].",
        "s We build NoteQA, with 1200 questions whose answers depend on a footnote.",
        "u Larger models are better at these questions than smaller ones."]}
    - {task: introduction, system: careful-small, rubric: [4, 2], claims: [
        "s Language models use distant facts less reliably [2].",
        "s Six models answer 38% of our questions correctly, and people 91%.",
        "p Moving each footnote into its cell solves the problem."]}
    - {task: contributions, system: fluent-large, rubric: [4, 5], claims: [
        "s We introduce NoteQA, built from 310 tables in public reports.",
        "s We show that most errors come from ignoring the footnote.",
        "p We test six models on tables given as text and as images."]}
    - {task: contributions, system: careful-small, rubric: [5, 4], claims: [
        "s We measure a gap between models (38%) and people (91%).",
        "s We find that a reminder in the prompt adds only three points."]}
    - {task: tldr, system: fluent-large, rubric: [4, 5], claims: [
        "s Models overlook table footnotes, and moving the notes into cells helps a great deal."]}
    - {task: tldr, system: careful-small, rubric: [2, 3], claims: [
        "u Six language models answer 83% of the footnote questions correctly."]}
