package run

import "context"

// Do returns the value of a step. If the journal has the step, the value comes from
// there. Otherwise Do calls work, and stores its value and its cost as the entry e.
// Nothing is stored if work fails.
//
// The value is always decoded from the journal, so a run that resumes sees exactly
// what the run that did the work saw.
func Do[T any](ctx context.Context, j *Journal, e Entry, work func() (T, Usage, error)) (T, error) {
	if _, done := j.Lookup(e.Step); !done {
		value, usage, err := work()
		if err != nil {
			return value, err
		}
		e.At, e.Usage = Now(), usage
		if err := Record(ctx, j, e, value); err != nil {
			return value, err
		}
	}
	stored, _ := j.Lookup(e.Step)
	return Decode[T](stored)
}
