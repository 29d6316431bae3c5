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
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// playStories acts out the people and the platforms of four stories. The bot's part is not written here.
func (st *Stage) playStories(ctx context.Context) error {
	const gpus, cores = "PREEMPTIBLE_NVIDIA_V100_GPUS", "N2_CPUS"
	type step func() error
	tell := func(text string) step { return func() error { return st.narrate(text) } }
	wait := func(length time.Duration) step { return func() error { return st.wait(ctx, length) } }
	say := func(p storage.Person, line string) step {
		return func() error {
			st.console.Person = p
			_, err := fmt.Fprintf(st.chat.Out, "%s> %s\n", p, line)
			return errors.Join(err, st.handle(ctx, line))
		}
	}
	storm := func(reports ...[]platform.Report) step {
		return func() error {
			_, err := st.bot.Ingest(ctx, slices.Concat(reports...))
			return errors.Join(err, st.wait(ctx, 0))
		}
	}
	cluster := func(stage demo.Stage) step {
		return func() error { return errors.Join(demo.WriteCluster(st.dir, stage, st.now), st.wait(ctx, 0)) }
	}
	for _, next := range []step{
		func() error { return st.recall(ctx) },

		tell("Part 1. CI pools ask for more than the cloud allows.\nGoogle starts to refuse GPU machines."),
		storm(demo.Errors("ml/gpu-4", gpus, 128, 0, 60), demo.Errors("ml/gpu-4-300gb", gpus, 128, 0, 40)),
		wait(time.Minute),
		tell("The errors keep coming, and now for cores too. Each quota still has one message."),
		storm(demo.Errors("ml/gpu-4", gpus, 128, 60, 1440), demo.Errors("ml/gpu-4-300gb", gpus, 128, 40, 460), demo.Errors("ml/cpu-32", cores, 256, 0, 300)),
		say(reviewer, "/quota approve R1"),
		say(reviewer, "/quota suggest ml/cpu-64 machines=20"),
		tell("A quarter of an hour passes. The GPU errors have stopped."),
		wait(10 * time.Minute), storm(demo.Errors("ml/cpu-32", cores, 256, 300, 20)), wait(5 * time.Minute),

		tell("Part 2. A beginner asks for 12 GB.\nFirst, a plain Kubernetes job."),
		say(requester, "/quota why big-job"),
		func() error { return st.saveChart(ctx, "why", "big-job") },
		tell("On Toolforge, ana's tool is not even allowed a job of that size."),
		say(requester, "/quota suggest tool-example memory=12GB"),
		say(requester, "/quota request tool-example memory=12GB concurrent=1 task=T100003 the monthly import needs it"),
		say(requester, "/quota approve R3"),
		say(reviewer, "/quota approve R3"),
		tell("An admin deploys the new quota."),
		wait(4 * time.Minute), cluster(demo.Deployed),
		tell("ana submits the job, with mem: 12Gi."),
		wait(time.Minute), cluster(demo.Submitted),
		say(requester, "/quota why import"),
		say(requester, "/quota explain why does --mem:12Gi not work?"),

		tell("Part 3. Eight-core jobs never start.\nOn an HTCondor pool, ana's group has plenty of quota, and condor_q says that six machines can run her jobs."),
		say(requester, "/quota why 73.0"),
		say(reviewer, "/quota status grid"),
		say(requester, "/quota request group_wide fix=drain our jobs have waited all night"),
		say(reviewer, "/quota approve R4"),
		tell("An admin deploys the settings, and a machine drains."),
		wait(time.Minute), func() error { return st.drain(ctx, 4) },

		tell("Part 4. The user with the best priority gets nothing."),
		say(reviewer, "/quota why example2"),
		say(reviewer, "/quota suggest example2 fix=preemption"),
	} {
		if err := next(); err != nil {
			return err
		}
	}
	return nil
}

// drain gives the grid pool the settings of a request.
func (st *Stage) drain(ctx context.Context, id storage.RequestID) error {
	r, err := storage.Read(ctx, st.bot.Desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(id) })
	var settings strings.Builder
	for _, c := range r.Revision.Changes {
		fmt.Fprintf(&settings, "%s = %s\n", c.Name, c.To)
	}
	return errors.Join(err, demo.Drained(st.now, settings.String()).Write(filepath.Join(st.dir, demo.GridFolder)), st.wait(ctx, 0))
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

// saveChart draws what a chat would show beside an answer.
func (st *Stage) saveChart(ctx context.Context, words ...string) error {
	const file = "big-job.png"
	reply, err := st.bot.Desk.Run(ctx, commands.Call{Person: requester, Words: words})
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
