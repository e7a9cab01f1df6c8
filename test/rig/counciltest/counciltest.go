// Package counciltest has the verdicts on which every output is tested, so that all of them are checked
// against the same cases. Of the product it imports only engine/council.
package counciltest

import "delibera/internal/engine/council"

const file = "billing/refund.go"

// Held is a verdict with a finding of each status and each kind of place, a
// substitution, an unread file and a skipped one.
func Held() council.Verdict {
	limit := func(severity council.Severity, description string) council.Claim {
		return council.Claim{
			Severity: severity, Description: description, Suggestion: "Subtract what was refunded.",
			Quote: "\tif req.Cents > order.Paid {", Verified: true, Location: council.Location{Path: file, Line: 45},
		}
	}
	qa, reviewer := []council.Role{"QA"}, []council.Role{"Reviewer"}
	return council.Verdict{
		Recommendation: "Escalate", Disposition: council.Holding,
		HeldBecause:   "a Blocker is still Open: F1 at billing/refund.go:45, F2 (unverified); some input is unread: lib/pay.jar (binary)",
		Substitutions: []council.Substitution{{Role: "QA", Asked: "large", Answered: "small"}, {Role: "Reviewer", Asked: "large", Answered: "small"}},
		Explanation:   council.Explanation{Rationale: "The limit forgets earlier refunds."},
		Dissent:       []council.Dissent{}, Citations: []council.Citation{},
		Coverage: council.Coverage{
			Gaps:     []council.Gap{},
			Unread:   []council.Omission{{Path: "lib/pay.jar", Reason: "binary"}},
			Skipped:  []council.Omission{{Path: "logo.png", Reason: "image"}},
			Binaries: []string{"lib/pay.jar", "logo.png"},
		},
		Findings: []council.Finding{
			{ID: "F1", Status: council.Open, Blocking: true, RaisedBy: reviewer, SupportedBy: qa, Claim: limit(council.Blocker, "Earlier refunds are ignored.")},
			{ID: "F2", Status: council.Open, Blocking: true, RaisedBy: qa, Claim: council.Claim{
				Severity: council.Blocker, Description: "The card number is logged.", Quote: "log.Print(card)", Suggestion: "Mask it.",
			}},
			{ID: "F3", Status: council.Open, RaisedBy: qa, Claim: council.Claim{
				Severity: council.Major, Description: "The check of the gateway's error is gone.", Verified: true,
				Quote:    "\tif err := s.gateway.Refund(ctx, order.ChargeID, req.Cents); err != nil {",
				Location: council.Location{Path: file, Line: 48, OldLine: 48, Removed: true},
			}},
			{ID: "F4", Status: council.Open, RaisedBy: qa, Claim: council.Claim{
				Severity: council.Minor, Description: "Nothing records the attempts.", Verified: true, Location: council.Location{Path: file},
			}},
			{ID: "F5", Status: council.Open, RaisedBy: qa, Claim: council.Claim{
				Severity: council.Nitpick, Description: "The error is not wrapped.", Quote: "\t\treturn err", Verified: true,
				Location: council.Location{Path: file, Line: 43, Ambiguous: true},
			}},
			{
				ID: "F6", Status: council.Withdrawn, StatusReason: "Cents is unsigned.", RaisedBy: qa, ChallengedBy: reviewer, WithdrawnBy: qa,
				Claim: limit(council.Blocker, "A negative refund passes."),
			},
			{ID: "F7", Status: council.Waived, StatusReason: "A person let it pass.", RaisedBy: qa, Claim: limit(council.Blocker, "The currency is not compared.")},
			{ID: "F8", Status: council.Refuted, StatusReason: "Most of the council challenges it.", RaisedBy: qa, Claim: council.Claim{
				Severity: council.Blocker, Description: "The lock is never released.", Quote: "mu.Lock()",
			}},
		},
	}
}

// OfAContract is a verdict with a finding on a page of a PDF, from a council that saw little of its corpora.
func OfAContract() council.Verdict {
	return council.Verdict{
		Recommendation: "Negotiate", Disposition: council.Holding, Dissent: []council.Dissent{}, Citations: []council.Citation{},
		Coverage: council.Coverage{Complete: true, Gaps: []council.Gap{}, Passages: &council.Passages{Shown: 12, Total: 600}},
		Findings: []council.Finding{{ID: "F1", Status: council.Open, RaisedBy: []council.Role{"QA"}, Claim: council.Claim{
			Severity: council.Major, Description: "Liability has no cap.", Quote: "without limit", Verified: true,
			Location: council.Location{Path: "contract.pdf", Line: 487, Page: 12},
		}}},
	}
}

// PassagesOfAContract is what every output says of the corpora of [OfAContract].
const PassagesOfAContract = "12 of 600 passages of the corpora were shown to the members, who did not read the rest."

// WithoutStatuses is a verdict as the first engine stored it: its findings have
// no status, and its coverage has only binaries.
func WithoutStatuses() council.Verdict {
	v := Held()
	v.HeldBecause, v.Substitutions = "a Blocker is upheld", nil
	v.Coverage = council.Coverage{Complete: true, Gaps: []council.Gap{}, Binaries: []string{"lib/pay.jar"}}
	v.Findings = v.Findings[:3]
	for i := range v.Findings {
		f := &v.Findings[i]
		f.Status, f.Blocking, f.Location.OldLine = "", false, 0
		if f.Severity == council.Blocker {
			f.UpheldBy = f.RaisedBy
		}
	}
	return v
}
