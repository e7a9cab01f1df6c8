package app

import (
	"delibera/internal/engine/council"
	"delibera/internal/engine/template"
	"delibera/internal/server/service"
)

// checkSeats refuses a providers file that names a template or a role that does not exist. Only the API
// knows them, and only it applies the rules. Workflows count even while sessions are off, so that one
// file serves every process.
func (n *Node) checkSeats(templates *template.Catalog) error {
	if n.cfg.ProvidersFile == "" {
		return nil
	}
	roles := map[string][]council.Role{}
	for _, t := range templates.All() {
		roles[string(t.ID)] = append(t.Council.Roles(), council.Chairman)
	}
	workflows, err := n.loadWorkflows()
	if err != nil {
		return err
	}
	for id, graph := range workflows {
		// A stage with a council takes that template's models.
		for _, stage := range graph.Stages {
			if stage.Council == "" {
				roles[id] = append(roles[id], council.Role(stage.ID))
			}
		}
	}
	return n.roster.CheckSeats(roles, service.ScenarioTemplate)
}
