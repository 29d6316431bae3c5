package commands

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/folder"
)

// Checkouts are two versions of a repository, in folders.
type Checkouts struct {
	Before string
	After  string // if it is empty, the source's own checkout, or else the working folder
}

// auditCheckouts says what a change to a repository would do to the one source whose limits it holds.
func (d *Desk) auditCheckouts(ctx context.Context, sources []Source, checkouts Checkouts) (Reply, error) {
	const patience = 10 * time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var comparer platform.Comparer
	for _, source := range sources {
		state, err := d.openCurrent(ctx, source)
		if err != nil {
			return Reply{}, err
		}
		found, compares := state.(platform.Comparer)
		switch {
		case !compares:
			continue
		case comparer != nil:
			return Reply{}, fmt.Errorf("a baseline is of one cluster's repository, and the configuration has several clusters; name one, as in \"audit %s\"", source.Name)
		case len(source.Files) > 0 && source.Files[0].Forge == "":
			checkouts.After = cmp.Or(checkouts.After, source.Files[0].Repository)
		}
		comparer = found
	}
	if comparer == nil {
		return Reply{}, errNoPools
	}
	checkouts.After = cmp.Or(checkouts.After, ".")
	if folder.IsSame(checkouts.Before, folder.Absolute(checkouts.After)) {
		return Reply{}, fmt.Errorf("%s is both the baseline and the changed repository; name the changed checkout with --repository", checkouts.Before)
	}
	before, err := d.surveyCheckout(ctx, checkouts.Before)
	if err != nil {
		return Reply{}, err
	}
	after, err := d.surveyCheckout(ctx, checkouts.After)
	if err != nil {
		return Reply{}, err
	}
	audit, words, err := comparer.Compare(ctx, before.Survey, after.Survey)
	if err = cmp.Or(err, before.err(), after.err()); err != nil {
		return Reply{}, err
	}
	return Reply{Message: words, Report: answer.AuditReport(audit), Audit: &audit}, nil
}

func (d *Desk) surveyCheckout(ctx context.Context, name string) (*survey, error) {
	if info, err := os.Stat(name); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is no folder; name a checkout of the repository, such as one that \"git worktree add\" has made", name)
	}
	return d.survey(ctx, platform.File{Repository: folder.Absolute(name), Path: "."})
}
