# Each strategy is a list of phases, one for each round. The first is blind.
# Rounds past the third repeat the last two.

StandardDebate:
  - name: answer
    task: >-
      Answer the question from your own seat. Lead with your conclusion, give the few reasons
      that decide it, and say what would change your mind.
  - name: critique
    task: >-
      Test the other answers. Name the specific claims that are wrong, unsupported or beside the
      point, and the ones that show something you missed. Then say where you now stand.
  - name: improve
    task: >-
      Write your best complete answer. Keep what survived criticism, mend what did not, and take
      in whatever others got right. It must stand alone for a reader who saw no earlier round.

CritiqueDebate:
  - name: position
    task: >-
      Examine the matter from your own seat and take a position. For each problem, say what goes
      wrong, under which conditions, and how much it matters. If you find none, say what you checked.
  - name: attack
    task: >-
      Try to break the other positions. Check their claims against the input, and look for the
      counter-example, the missing step and the overstated severity. Say plainly which claims you
      could not break. Then say where you now stand.
  - name: defend
    task: >-
      Answer the strongest attacks on your position. Defend with evidence what still holds, and
      concede what does not. End with your position as it now stands, complete in itself.

ConsensusDebate:
  - name: perspective
    task: >-
      Set out how the matter looks from your own seat: what is at stake, what you cannot accept,
      and where you could give way. Then say what you recommend.
  - name: common ground
    task: >-
      Sort the other views into what you all accept, what differs only in wording, and what is
      really in dispute. For each real dispute, say which fact or condition would settle it. Do
      not claim agreement that is not there.
  - name: joint proposal
    task: >-
      Write one complete proposal that you would sign and that meets as many of the others'
      concerns as the evidence allows. Make its conditions checkable, and record any objection
      that it leaves standing.
