package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// flags are what a terminal adds to a chat command.
type flags struct {
	clusterFlags
	htcondor                             condorFlag
	config, from, chart, baseline        string
	limits                               []string
	json, details, draft, preview, check bool
}

// readers are the commands that can do without a configuration.
var readers = []string{"why", "status", "audit", "suggest", "estimate", "request", "watch"}

// chatCommand offers one of the chat's commands in the terminal.
func chatCommand(usage notify.Usage, s streams) *cobra.Command {
	var f flags
	c := &cobra.Command{
		Use: usage.Name + " " + usage.Arguments, Short: usage.Summary, Long: strings.TrimSpace(usage.Summary + ".\n\n" + usage.More),
		Example: "  quotabot " + strings.Join(usage.Examples, "\n  quotabot "),
		RunE: func(c *cobra.Command, args []string) error {
			if usage.Name == "explain" {
				return explain(c, args, s)
			}
			if usage.Name == "estimate" {
				var err error
				if args, err = withFiles(args, s); err != nil {
					return err
				}
			}
			return f.run(c.Context(), append([]string{usage.Name}, args...), s)
		},
	}
	is := func(names ...string) bool { return slices.Contains(names, usage.Name) }
	// A pasted error may well start with a dash.
	if c.DisableFlagParsing = is("explain"); !is("explain") {
		c.Flags().StringVar(&f.config, "config", "", "the bot's configuration `FILE`")
	}
	if is(readers...) {
		c.Flags().StringVar(&f.from, "from", "", "`PATH` of a kubectl dump, a saved HTCondor pool, the folder of worker-pools.yml or a region that gcloud described; or a Taskcluster's address")
		c.Flags().StringArrayVar(&f.limits, "limit", nil, "a cloud quota in each region, as `METRIC=N`; repeatable")
	}
	if is("why", "status", "suggest", "request", "watch") {
		f.add(c.Flags(), "the job's `NAMESPACE`")
		f.htcondor.add(c.Flags())
	}
	if is("why", "suggest") {
		c.Flags().StringVar(&f.chart, "chart", "", "save a chart of past room as a PNG `FILE`")
	}
	if is("why", "explain", "audit", "estimate") {
		c.Flags().BoolVar(&f.json, "json", false, "print JSON")
	}
	if is("why", "audit") {
		c.Flags().BoolVar(&f.details, "details", false, "add the sums")
	}
	if is("audit") {
		c.Flags().BoolVar(&f.check, "check", false, "exit with 2 if anything is found, and with 1 if nothing could be checked")
		c.Flags().StringVar(&f.baseline, "baseline", "", "`PATH` of the pools before a change; only what the change makes worse is reported")
	}
	if is("request", "estimate") {
		c.Flags().BoolVar(&f.draft, "draft", false, "print the patch or ticket, and store and send nothing")
	}
	if is("request", "revise") {
		c.Flags().BoolVar(&f.preview, "preview", false, "show what the reviewers would see, and store and send nothing")
	}
	return c
}

func explain(c *cobra.Command, args []string, s streams) error {
	var f flags
	var words []string
	for i := 0; i < len(args); i++ {
		switch name, _, hasValue := strings.Cut(args[i], "="); name {
		case "--help", "-h":
			return c.Help()
		case "--json":
			f.json = args[i] != "--json=false"
		case "--config", "--from": // harmless, and easy to bring along from the last command
			if !hasValue {
				i++
			}
		case "--", "-":
		default:
			words = append(words, args[i])
		}
	}
	if len(words) == 0 {
		if s.interactive() {
			fmt.Fprintln(s.err, "Paste the text, then press Ctrl-D on a line of its own.")
		}
		text, err := readPasted(s.in)
		if err != nil {
			return fmt.Errorf("read standard input: %w", err)
		}
		words = []string{string(text)}
	}
	return f.run(c.Context(), append([]string{"explain"}, words...), s)
}

func (f flags) run(ctx context.Context, words []string, s streams) (err error) {
	if f.details {
		words = append(words, "--details")
	}
	if f.draft {
		words = append(words, "--draft")
	}
	if f.preview {
		words = append(words, "--preview")
	}
	a, err := f.open(ctx, words, s)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.close()) }()
	call := commands.Call{Person: a.terminalUser(), Words: words, Namespace: f.namespace, Terminal: true, Exact: f.json}
	style := prose.Plain{Width: s.width(), Command: f.typed}
	if f.baseline != "" {
		call.Baseline = allPlatforms().Dump(f.baseline)
	}
	if words[0] == "watch" && !slices.Contains(words[min(2, len(words)):], "stop") {
		for _, source := range a.bot.Desk.Sources {
			if polled, isPolled := source.Reader.(interface{ FetchNow(context.Context) }); isPolled {
				polled.FetchNow(ctx)
			}
		}
		defer a.follow(ctx)()
		call.Words = words[1:]
		return a.bot.Desk.Await(ctx, call, (&terminal.Chat{Out: s.out, Style: style}).Reply)
	}
	reply, err := a.bot.Desk.Run(ctx, call)
	if _, unclear := errors.AsType[*notify.UnclearError](err); unclear { // its commands need this call's flags
		return errors.New(style.Render(notify.Failure(err)))
	}
	if err != nil {
		return err
	}
	if reply.Message, err = f.saveChart(reply.Message); err != nil {
		return err
	}
	if reply.Acted != 0 {
		if reply, err = a.openNow(ctx, reply); err != nil {
			return err
		}
	}
	switch {
	case f.json && reply.Report == nil:
		return errors.New("--json is for a job, a pool or a task, and not for a draft; name one, or leave it out")
	case f.json:
		encoder := json.NewEncoder(s.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(reply.Report)
	case reply.Draft != "":
		_, err = io.WriteString(s.out, reply.Draft)
	default:
		_, err = io.WriteString(s.out, style.Render(reply.Message))
	}
	if err != nil || !f.check {
		return err
	}
	return verdictOf(*reply.Audit)
}

var errFindings = errors.New("the audit has findings")

// verdictOf does not let a check pass that saw nothing.
func verdictOf(a quota.Audit) error {
	switch {
	case a.Findings() > 0:
		return fmt.Errorf("%w: %d", errFindings, a.Findings())
	case a.Blind():
		return errors.New("nothing could be checked; give a limit with --limit METRIC=N")
	default:
		return nil
	}
}

// saveChart writes the chart if it was asked for, and else says that there is one to be had.
func (f flags) saveChart(m prose.Message) (prose.Message, error) {
	if f.chart == "" || m.Image == nil {
		return answer.AboutChart(m, f.chart), nil
	}
	drawn, err := m.Drawn()
	if err == nil {
		err = os.WriteFile(f.chart, drawn.Image.PNG, 0o600)
	}
	if err != nil {
		return m, fmt.Errorf("save the chart: %w; name a file in a folder that you may write to", err)
	}
	return answer.AboutChart(m, f.chart), nil
}

// openNow opens a request that has just been approved, since no server need be running, and replies with what came
// of it. Its messages are left for the server to send.
func (a *app) openNow(ctx context.Context, reply commands.Reply) (commands.Reply, error) {
	desk := a.bot.Desk
	read := func() (storage.Request, error) {
		return storage.Read(ctx, desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(reply.Acted) })
	}
	r, err := read()
	if err == nil && r.Delivery.Withdrawal.Due() {
		return a.withdrawNow(ctx, reply, read)
	}
	if err == nil && r.State == storage.Approved {
		if err := a.bot.Deliver(ctx, r.ID.Record()); err != nil {
			reply.Message = reply.Message.Then(notify.NotOpenedYet(err))
			return reply, nil
		}
		r, err = read()
	}
	if err != nil {
		return reply, fmt.Errorf("%s is stored, but could not be read back: %w", reply.Acted, err)
	}
	if last := r.Steps[len(r.Steps)-1]; last.Person == "" {
		reply.Message = desk.Progress(ctx, r, last)
	}
	if r.State == storage.Failed {
		return reply, errors.New(prose.Plain{Command: func(c string) string { return "quotabot " + c }}.Line(reply.Message.Headline()))
	}
	return reply, nil
}

// withdrawNow takes back what a request that has just been called off had opened, and replies with what came of it.
func (a *app) withdrawNow(ctx context.Context, reply commands.Reply, read func() (storage.Request, error)) (commands.Reply, error) {
	failure := a.bot.Deliver(ctx, reply.Acted.Record())
	r, err := read()
	if err != nil {
		return reply, fmt.Errorf("%s is stored, but could not be read back: %w", reply.Acted, err)
	}
	reply.Message = notify.Withdrawal(r)
	if failure != nil && r.Delivery.Withdrawal.Due() {
		reply.Message = reply.Message.Then(notify.NotWithdrawnYet(failure))
	}
	// The first line says that the request has ended, whatever has become of the rest.
	ended := r
	ended.Delivery = storage.Delivery{}
	reply.Message = notify.Done(a.bot.Desk.View(ended)).Then(reply.Message)
	return reply, nil
}
