package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/quotabot/quotabot/bot"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/notify/terminal"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/snapshot"
	"github.com/quotabot/quotabot/storage"
)

// flags are what a terminal adds to a chat command.
type flags struct {
	clusterFlags
	config, from, chart           string
	limits                        []string
	json, details, draft, preview bool
}

// readers are the commands that can do without a configuration.
var readers = []string{"why", "status", "audit", "suggest", "request", "watch"}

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
			return f.run(c.Context(), append([]string{usage.Name}, args...), s)
		},
	}
	is := func(names ...string) bool { return slices.Contains(names, usage.Name) }
	// A pasted error may well start with a dash.
	if c.DisableFlagParsing = is("explain"); !is("explain") {
		c.Flags().StringVar(&f.config, "config", "", "the bot's configuration `FILE`")
	}
	if is(readers...) {
		c.Flags().StringVar(&f.from, "from", "", "`PATH` of a kubectl dump, a folder of them, or the folder of worker-pools.yml")
		c.Flags().StringArrayVar(&f.limits, "limit", nil, "a cloud quota in each region, as `METRIC=N`; repeatable")
	}
	if is("why", "status", "suggest", "request", "watch") {
		f.add(c.Flags(), "the job's `NAMESPACE`")
	}
	if is("why", "suggest") {
		c.Flags().StringVar(&f.chart, "chart", "", "save a chart of past room as a PNG `FILE`")
	}
	if is("why", "explain", "audit") {
		c.Flags().BoolVar(&f.json, "json", false, "print JSON")
	}
	if is("why", "audit") {
		c.Flags().BoolVar(&f.details, "details", false, "add the sums")
	}
	if is("request") {
		c.Flags().BoolVar(&f.draft, "draft", false, "print the patch or ticket, and store and send nothing")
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
		text, err := io.ReadAll(io.LimitReader(s.in, 2*commands.LongestText+4)) // UTF-16 takes twice the room
		if err == nil {
			text, err = input.Decode(text)
		}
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
	call, style := commands.Call{Person: a.terminalUser(), Words: words, Namespace: f.namespace}, notify.Plain{Width: s.width(), Command: f.typed}
	if words[0] == "watch" && !slices.Contains(words[min(2, len(words)):], "stop") {
		defer a.follow(ctx)()
		call.Words = words[1:]
		return a.bot.Desk.Await(ctx, call, (&terminal.Chat{Out: s.out, Style: style}).Reply)
	}
	reply, err := a.bot.Desk.Run(ctx, call)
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
		return errors.New("--json is for a job or a pool; name one")
	case f.json:
		encoder := json.NewEncoder(s.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(reply.Report)
	case reply.Draft != "":
		_, err = io.WriteString(s.out, reply.Draft)
	default:
		_, err = io.WriteString(s.out, style.Render(reply.Message))
	}
	return err
}

// saveChart writes the chart if it was asked for, and else says that there is one to be had.
func (f flags) saveChart(m notify.Message) (notify.Message, error) {
	if f.chart == "" || m.Image == nil {
		return notify.AboutChart(m, f.chart), nil
	}
	drawn, err := m.Drawn()
	if err == nil {
		err = os.WriteFile(f.chart, drawn.Image.PNG, 0o600)
	}
	if err != nil {
		return m, fmt.Errorf("save the chart: %w; name a file in a folder that you may write to", err)
	}
	return notify.AboutChart(m, f.chart), nil
}

// openNow opens a request that has just been approved, since no server need be running, and replies with what came
// of it. Its messages are left for the server to send.
func (a *app) openNow(ctx context.Context, reply commands.Reply) (commands.Reply, error) {
	desk := a.bot.Desk
	read := func() (storage.Request, error) {
		return storage.Read(ctx, desk.Store, func(tx *storage.Tx) (storage.Request, error) { return tx.Request(reply.Acted) })
	}
	r, err := read()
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
		return reply, errors.New(notify.Plain{Command: func(c string) string { return "quotabot " + c }}.Line(reply.Message.Headline()))
	}
	return reply, nil
}

func (f flags) open(ctx context.Context, words []string, s streams) (*app, error) {
	limits, err := parseLimits(f.limits)
	switch {
	case err != nil:
		return nil, err
	case f.config != "" && (f.from != "" || len(limits) > 0):
		return nil, errors.New("the configuration names its own sources and limits; give either --config, or --from and --limit")
	case f.given() && f.config+f.from != "":
		return nil, errors.New("--kubeconfig and --context name a running cluster, so leave out --config and --from")
	case f.config != "":
		return openApp(ctx, f.config, s, nil)
	}
	desk := &commands.Desk{Forge: folder.Folders{}}
	if f.from != "" {
		desk.Sources = []commands.Source{{Name: "from", Reader: &snapshot.Reader{Path: f.from}, Limits: limits, Reserve: quota.DefaultReserve}}
	} else if slices.Contains(readers, words[0]) && words[0] != "audit" {
		source, err := f.source(append(words, "")[1])
		if err != nil {
			return nil, err
		}
		desk.Sources = []commands.Source{source}
	}
	return &app{bot: &bot.Bot{Desk: desk}}, nil
}

func parseLimits(flags []string) (quota.CloudLimits, error) {
	var limits quota.CloudLimits
	for _, flag := range flags {
		name, text, _ := strings.Cut(flag, "=")
		metric, err := gce.ParseMetric(name)
		if err != nil {
			return nil, fmt.Errorf("--limit: %w", err)
		}
		value, err := strconv.ParseUint(strings.TrimSuffix(text, ".0"), 10, 40) // Google writes 256.0
		if err != nil {
			return nil, fmt.Errorf("--limit %s needs a whole number of 0 or more, not %q; write it as in %s=256", metric, text, metric)
		}
		if slices.ContainsFunc(limits, func(l quota.CloudLimit) bool { return l.Metric == metric }) {
			return nil, fmt.Errorf("--limit %s is given twice; give it once, or set limits by region in a configuration", metric)
		}
		limits = append(limits, inEachRegion(quota.CloudLimit{Metric: metric, Value: quota.Amount(value)}))
	}
	return limits, nil
}

// inEachRegion leaves a limit without a region as it is, unless its metric spans all of them.
func inEachRegion(l quota.CloudLimit) quota.CloudLimit {
	if gce.IsGlobal(l.Metric) {
		l.Region = quota.Global
	}
	return l
}

// typed makes a command that a reply offers one that works as shown, with the flags that gave the reply.
func (f flags) typed(command string) string {
	name, _, _ := strings.Cut(command, " ")
	words := []string{"quotabot", command}
	switch {
	case name == "explain" || name == "help":
	case f.config != "":
		words = append(words, "--config", notify.Quote(f.config))
	case f.from == "":
		if name == "request" {
			words = append(words, "--draft")
		}
		words = append(words, f.words()...)
	default:
		if name == "request" {
			words = append(words, "--draft")
		}
		words = append(words, "--from", notify.Quote(f.from))
		for _, limit := range f.limits {
			words = append(words, "--limit", notify.Quote(limit))
		}
	}
	return strings.Join(words, " ")
}
