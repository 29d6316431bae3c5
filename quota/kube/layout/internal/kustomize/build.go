package kustomize

import (
	"context"
	"regexp"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/quotabot/quotabot/quota/patch"
)

// turn is held during a build, since kustomize keeps its schema in a global variable.
var turn = make(chan struct{}, 1)

// copyOperation can double an object each time.
var copyOperation = regexp.MustCompile(`op\W+copy\b`)

const mostCopies = 12

// Build returns the objects, as the items of one list. An error is an *UnpatchableError, and never has kustomize's own
// message, which may quote any file.
func (s *Slice) Build(ctx context.Context) (*patch.Node, error) {
	root := s.Steps[len(s.Steps)-1].File
	copies := 0
	for _, text := range s.copy {
		copies += len(copyOperation.FindAllIndex(text, mostCopies+1))
	}
	if copies > mostCopies {
		s.refuse(patch.TooLarge, root)
	}
	if s.err != nil {
		return nil, s.err
	}
	tooSlow := &patch.UnpatchableError{Obstacle: patch.TooLarge, File: root}
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return nil, tooSlow
	}
	built := make(chan *patch.Node, 1)
	go func() {
		defer func() {
			_ = recover() // a panic on somebody's YAML is only a build that has failed
			close(built)
			<-turn
		}()
		if objects, err := s.run(ctx.Err); err == nil {
			built <- objects
		}
	}()
	select {
	case objects := <-built:
		if objects == nil {
			return nil, &patch.UnpatchableError{Obstacle: patch.Broken, File: root}
		}
		return objects, nil
	case <-ctx.Done():
		return nil, tooSlow
	}
}

func (s *Slice) run(stopped func() error) (*patch.Node, error) {
	disk := stoppable{filesys.MakeFsInMemory(), stopped}
	for name, text := range s.copy {
		if err := disk.WriteFile(name, text); err != nil {
			return nil, err
		}
	}
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig(), Reorder: krusty.ReorderOptionNone}
	objects, err := krusty.MakeKustomizer(options).Run(disk, s.top)
	if err != nil {
		return nil, err
	}
	text, err := objects.AsYaml()
	if err != nil {
		return nil, err
	}
	return patch.Parse(text)
}

// stoppable ends a build at its next file.
type stoppable struct {
	filesys.FileSystem
	stopped func() error
}

func (s stoppable) ReadFile(name string) ([]byte, error) {
	if err := s.stopped(); err != nil {
		return nil, err
	}
	return s.FileSystem.ReadFile(name)
}
