package stage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform"
	"github.com/quotabot/quotabot/commands/platform/cloud"
	"github.com/quotabot/quotabot/commands/platform/kubernetes"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// step is one thing that happens in a story.
type step func(context.Context, *Stage) error

func tell(text string) step {
	return func(_ context.Context, st *Stage) error { return st.narrate(text) }
}

func pause(length time.Duration) step {
	return func(ctx context.Context, st *Stage) error { return st.wait(ctx, length) }
}

func say(p storage.Person, line string) step {
	return func(ctx context.Context, st *Stage) error {
		st.console.Person = p
		return errors.Join(st.echo(line), st.handle(ctx, line))
	}
}

func storm(reports ...[]platform.Report) step {
	return func(ctx context.Context, st *Stage) error {
		_, err := st.bot.Ingest(ctx, slices.Concat(reports...))
		return errors.Join(err, st.wait(ctx, 0))
	}
}

func cluster(stage demo.Stage) step {
	return func(ctx context.Context, st *Stage) error {
		return errors.Join(demo.WriteCluster(st.dir, stage, st.now), st.wait(ctx, 0))
	}
}

// quotePatch shows the first line that a request's patch removes, and the first that it adds.
func quotePatch(id storage.RequestID) step {
	return func(ctx context.Context, st *Stage) error {
		r, err := st.request(ctx, id)
		if err != nil {
			return err
		}
		if r.Revision.Patch == nil {
			return fmt.Errorf("the demo's request %s has no patch", id)
		}
		_, hunks, _ := strings.Cut(r.Revision.Patch.Diff, "\n@@")
		first := func(sign string, colour prose.Colour) string {
			_, rest, _ := strings.Cut(hunks, "\n"+sign)
			line, _, _ := strings.Cut(rest, "\n")
			return "    " + st.chat.Style.Paint(colour, sign+prose.Clean(line)) + "\n"
		}
		return st.chat.Print(st.narration("The patch's first change:") + "\n" + first("-", prose.Red) + first("+", prose.Green))
	}
}

func (st *Stage) request(ctx context.Context, id storage.RequestID) (storage.Request, error) {
	return storage.Read(ctx, st.bot.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(id) })
}

// drain gives the grid pool the settings of a request.
func drain(id storage.RequestID) step {
	return func(ctx context.Context, st *Stage) error {
		r, err := st.request(ctx, id)
		var settings strings.Builder
		for _, c := range r.Revision.Changes {
			fmt.Fprintf(&settings, "%s = %s\n", c.Name, c.To)
		}
		return errors.Join(err, demo.Drained(st.now, settings.String()).Write(filepath.Join(st.dir, demo.GridFolder)), st.wait(ctx, 0))
	}
}

// recall stores the room and the use from before the demo starts.
func (st *Stage) recall(ctx context.Context) error {
	for _, source := range st.bot.Desk.Sources {
		snap, err := source.Reader.Read(ctx)
		if err != nil {
			return err
		}
		var history []quota.Sample
		switch snap := snap.(type) {
		case *kubernetes.Snapshot:
			now, _ := snap.Cluster.Sample()
			history = demo.ClusterWeek(now)
		case *cloud.Snapshot:
			now, _ := snap.Pools.Sample(snap.CountedAt)
			history = demo.PoolsWeek(now)
		}
		if err := st.bot.Desk.Store.Update(ctx, func(tx *storage.Tx) error { return tx.AddSamples(source.Name, history...) }); err != nil {
			return err
		}
		if err := st.recallUse(ctx, source); err != nil {
			return err
		}
	}
	return nil
}

// saveChart draws what a chat would show beside the answer about big-job.
func saveChart(ctx context.Context, st *Stage) error {
	const file = "big-job.png"
	reply, err := st.bot.Desk.Run(ctx, commands.Call{Person: requester, Words: []string{"why", "big-job"}})
	if err != nil {
		return err
	}
	drawn, err := reply.Message.Drawn()
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(st.dir, file), drawn.Image.PNG, 0o600); err != nil {
		return err
	}
	return st.narrate("In a chat, a chart of that week comes with it. It is saved as " + file + " in the demo's folder.")
}
