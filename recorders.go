package statusquo

import (
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	folding "github.com/statusquo/statusquo/internal/adapter/recorder"
)

// withRecorders returns w with recorders that give repeats of a Warning one text, if s asks for that.
func withRecorders(w *wrapped, s *settings) manager.Manager {
	if s.observeOnly || s.disabled[EventFolding] || s.disabled[Masking] {
		return w
	}
	folder := folding.NewFolder(w.GetScheme(), s.cleaner, s.logger)
	return withFolding(w, folder, w.GetEventRecorder)
}

// foldingManager has a type parameter because GetEventRecorder's result type
// differs between releases of controller-runtime.
type foldingManager[R events.EventRecorder] struct {
	*wrapped
	folder      *folding.Folder
	getRecorder func(string) R
}

func withFolding[R events.EventRecorder](w *wrapped, folder *folding.Folder, getRecorder func(string) R) *foldingManager[R] {
	return &foldingManager[R]{wrapped: w, folder: folder, getRecorder: getRecorder}
}

func (m *foldingManager[R]) GetEventRecorder(name string) R {
	return folding.Series(m.folder, name, m.getRecorder(name))
}

// GetEventRecorderFor is deprecated upstream. The assertion lets this compile
// after its removal, when nothing can call it any more.
func (m *foldingManager[R]) GetEventRecorderFor(name string) record.EventRecorder {
	upstream := m.original.(interface {
		GetEventRecorderFor(string) record.EventRecorder
	})
	return m.folder.Core(name, upstream.GetEventRecorderFor(name))
}
