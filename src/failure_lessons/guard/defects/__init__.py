"""Decide whether a change brings a lesson's defect back.

`git apply --check` cannot tell, since code is renamed, moved and reformatted after a fix. So four
versions of each routine that the fix changed are compared. (A routine is a function, or what a
class or a file holds outside its functions.) These four names are used throughout:

    broken: when the bug was there          fixed: just after the fix
      def mean(values):                       def mean(values):
          return sum(values) / len(values)        if not values:
                                                      return 0
                                                  return sum(values) / len(values)

    before: today, without the change       after: today, with the change
      def mean(xs):                           def mean(xs):
          if not xs:                              return fsum(xs) / len(xs)
              return 0
          return fsum(xs) / len(xs)

Here the step from before to after reverses the step from broken to fixed, so the defect is back.
There is one module for each stage:

1. `candidates` picks the defect patches that the change may concern, by their words alone.
2. `sites` rebuilds the four versions of each routine in such a patch.
3. `reversal` says, for one routine, whether the change undoes what the fix did there.
4. `other_edits` looks at what else the change does, in case that takes over the fix's job.
5. `needed_parts` picks out the parts of the fix that its proof saw a test need.
6. `decision` weighs all the routines of the fix, and gives the answer.

`similarity` holds the measures that they share. An error stops a commit, so wherever a stage is in
doubt, the answer is "not certain", and the user gets only a reminder.

A binary or a huge file has no routines. `whole_files` knows its exact revert by its hash.
"""
