package template_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"delibera/internal/engine/council"
	"delibera/internal/engine/template"
)

func builtin(t *testing.T) *template.Catalog {
	t.Helper()
	catalog, err := template.Builtin()
	require.NoError(t, err)
	return catalog
}

// Clients depend on these names, weights and orders.
func TestBuiltinsKeepTheirPublishedShape(t *testing.T) {
	t.Parallel()
	var got []string
	for _, tmpl := range builtin(t).All() {
		var row strings.Builder
		fmt.Fprintf(&row, "%s|%s|%s|%s %d|%s|", tmpl.ID, tmpl.DisplayName, tmpl.Vertical, tmpl.Strategy, tmpl.MaxRounds, tmpl.Council.Voting)
		for _, seat := range tmpl.Council.Seats {
			fmt.Fprintf(&row, "%s %v,", seat.Role, seat.Weight)
		}
		for _, outcome := range tmpl.Council.Outcomes {
			fmt.Fprintf(&row, " %.1s:%s", outcome.Disposition, outcome.Name)
		}
		got = append(got, row.String())
	}
	assert.Equal(t, []string{
		"architecture-decision|Architecture Decision Council|Engineering|ConsensusDebate 4|BordaCount|" +
			"Architect 1,SecurityEngineer 1,PerformanceEngineer 1,TechLead 1, A:Adopt H:Defer H:Spike R:Reject",
		"code-review|Code Review Council|Engineering|CritiqueDebate 3|BordaCount|" +
			"Reviewer 1,Defender 1,QA 1,SecurityEngineer 1,TechLead 1, A:Merge H:Escalate R:RequestChanges R:Reject",
		"general|General Council|Any| 0|BordaCount|Analyst 1,Skeptic 1,Pragmatist 1,",
		"legal-contract-review|Legal Risk Council|Legal / Compliance|CritiqueDebate 4|Weighted|" +
			"ContractLawyer 2,BusinessCounsel 2,PrivacyOfficer 1.5,RiskManager 1, A:SignAsIs A:SignWithRedlines H:Negotiate R:Reject",
		"requirements-review|Requirements Council|Product / Requirements|ConsensusDebate 4|Majority|" +
			"ProductManager 1,Architect 1,UXDesigner 1,QA 1,SecurityOfficer 1, A:Approved H:NeedsRevision R:Rejected",
		"risk-committee|Risk Committee Council|Enterprise Governance|ConsensusDebate 5|Weighted|" +
			"RiskManager 2,ComplianceOfficer 2,Architect 1.5,BusinessOwner 1, A:Approve A:ApproveWithConditions H:Escalate R:Reject",
	}, got)
}

func TestBuiltinPromptsFitASmallWindowAndNameNoSeat(t *testing.T) {
	t.Parallel()
	for _, tmpl := range builtin(t).All() {
		c := tmpl.Council
		require.NotNil(t, c.Chair, tmpl.ID)
		assert.NotEmpty(t, tmpl.Description, tmpl.ID)
		assert.NotEmpty(t, c.Brief, tmpl.ID)
		assert.Less(t, len(c.Brief), 900, tmpl.ID)
		for _, seat := range append(c.Seats, council.Seat{Role: council.Chairman, Persona: c.Chair.Persona}) {
			assert.InDelta(t, 600, len(seat.Persona), 200, "%s %s", tmpl.ID, seat.Role)
			for _, role := range c.Roles() {
				assert.NotContains(t, strings.ToLower(seat.Persona), strings.ToLower(string(role)), tmpl.ID)
			}
		}
		for _, outcome := range c.Outcomes {
			assert.NotEmpty(t, outcome.Meaning, "%s %s", tmpl.ID, outcome.Name)
		}
	}
}

func TestTheManualListsEveryBuiltin(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/councils.md")
	require.NoError(t, err)
	for _, tmpl := range builtin(t).All() {
		names := council.Join(tmpl.Council.Roles()) + ", " + council.Join(tmpl.Council.Outcomes.Names())
		row := "`" + string(tmpl.ID) + "`.*" + strings.ReplaceAll(names, ", ", ".*")
		assert.Regexp(t, row, string(page))
	}
}

func TestGetTakesAnyCaseAndListsTheIDsOtherwise(t *testing.T) {
	t.Parallel()
	catalog := builtin(t)
	tmpl, err := catalog.Get("Code-Review")
	require.NoError(t, err)
	assert.Equal(t, template.ID("code-review"), tmpl.ID)

	_, err = catalog.Get("review")
	assert.ErrorContains(t, err, `"review" is not one of architecture-decision, code-review, general,`)
}

func TestChangingATemplateLeavesTheCatalogAlone(t *testing.T) {
	t.Parallel()
	catalog := builtin(t)
	got, err := catalog.Get("code-review")
	require.NoError(t, err)
	for _, tmpl := range []template.Template{got, catalog.All()[0]} {
		tmpl.Council.Seats[0].Weight = 9
		tmpl.Council.Outcomes[0].Name = "Changed"
		tmpl.Council.Chair.Persona = "changed"
	}
	assert.Equal(t, builtin(t).All(), catalog.All())
}
