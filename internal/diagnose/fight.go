package diagnose

import (
	"slices"
	"strings"
)

// flipFlop names the writers of a value that keeps returning, and says which should give way.
func (f *field) flipFlop() Finding {
	finding := Finding{Diagnosis: FlipFlop, Managers: f.managers}
	// managedFields do not record who removes a field. Kubernetes does not fight itself
	// over an annotation, so if only one other writer can have done it, that one did.
	isKubernetesAlone := len(f.managers) == 1 && !f.clientOf(f.managers[0]).TakesAdvice()
	if isKubernetesAlone && f.path[0].Name == "metadata" && len(f.possibleRemovers) == 1 {
		finding.Managers = slices.Sorted(slices.Values(slices.Concat(f.managers, f.possibleRemovers)))
	}
	changeable := slices.DeleteFunc(slices.Clone(finding.Managers), func(manager string) bool { return !f.clientOf(manager).TakesAdvice() })

	const fight = " undo each other's writes. "
	switch writers := strings.Join(finding.Managers, " and "); {
	case len(finding.Managers) > 1 && len(changeable) == 1:
		finding.Advice = writers + fight + "Make " + changeable[0] + " leave the field to Kubernetes: " +
			"change the stored object in place of replacing it, or apply only its own fields."
	case len(finding.Managers) > 1:
		finding.Advice = writers + fight + "Leave the field to one of them."
	case len(f.possibleRemovers) > 0:
		finding.Advice = "The field keeps being removed and put back. Only an audit log shows who removes it: it may be " +
			strings.Join(f.possibleRemovers, " or ") + ", by replacing the whole object. Leave the field to one writer."
	default:
		finding.Advice = "The value keeps going back to what it was. Work out the final value and write it once; if there are two writers, leave the field to one."
	}
	return finding
}

// possibleRemovers returns the other writers that replace or patch the object, if
// the path is often removed by a writer that is not known.
func (h *history) possibleRemovers(p *pathHistory) []string {
	if 4*p.anonymousRemovals < p.count || p.path()[0].Name == "status" {
		return nil
	}
	others := h.entries.where(func(entry managedEntry) bool {
		isOther := p.writes[entry.manager] == 0 && entry.subresource == "" && !entry.isApply()
		client := h.clientOf(entry.manager)
		return isOther && client != Kubernetes && client != Kubectl
	})
	var names []string
	for _, name := range others.managers() {
		names = append(names, Escape(name))
	}
	return names
}
