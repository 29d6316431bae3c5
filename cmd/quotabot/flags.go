package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/quotabot/quotabot/bot"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/commands/platform/cloud"
	"github.com/quotabot/quotabot/notify/folder"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/quota/gce"
	"github.com/quotabot/quotabot/quota/input"
	"github.com/quotabot/quotabot/quota/taskcluster"
)

// What a command reads, by its flags and arguments.

func (f *flags) open(ctx context.Context, words []string, s streams) (*app, error) {
	limits, err := parseLimits(f.limits)
	switch {
	case err != nil:
		return nil, err
	case f.config != "" && (f.from != "" || len(limits) > 0):
		return nil, errors.New("the configuration names its own sources and limits; give either --config, or --from and --limit")
	case f.given() && f.config+f.from != "":
		return nil, errors.New("--kubeconfig and --context name a running cluster, so leave out --config and --from")
	case f.htcondor != "" && (f.given() || f.config+f.from+f.namespace != ""):
		return nil, errors.New("--htcondor names a running pool, so leave out --config, --from and kubectl's flags")
	case f.config != "":
		return openApp(ctx, f.config, s, nil)
	}
	desk := &commands.Desk{Platforms: allPlatforms(), Forge: folder.Folders{}}
	name := append(slices.Clone(words), "")[1]
	if _, root, isTask := taskcluster.ParseTask(name); isTask && words[0] == "why" && f.from == "" && !f.given() {
		if f.from = cmp.Or(root, os.Getenv(rootVariable)); f.from == "" {
			return nil, errors.New("that is a Taskcluster task's id; give its whole address, or the deployment's with --from URL")
		}
	}
	if words[0] == "why" && f.from == "" && strings.Contains(name, "://") {
		return nil, errors.New("that is no task's address; copy all of it, up to the 22 characters after /tasks/")
	}
	if jobID.MatchString(name) && f.from+f.namespace == "" && !f.given() && f.htcondor == "" && slices.Contains(readers, words[0]) && words[0] != "estimate" {
		f.htcondor = ownPool
	}
	options := &platformOptions{cloud: cloud.Options{Limits: limits, Reserve: quota.DefaultReserve}}
	source := commands.Source{Name: "from", Reader: options.clouds().NoPools()}
	switch {
	case f.htcondor != "":
		if source, err = f.htcondor.source(); err != nil {
			return nil, fmt.Errorf("--htcondor: %w", err)
		}
		desk.Sources = []commands.Source{source}
	case strings.Contains(f.from, "://"):
		if err := deploymentAt(f.from, options.clouds(), &source); err != nil {
			return nil, err
		}
		desk.Sources = []commands.Source{source}
	case f.from != "":
		source.Reader = options.platforms().Dump(f.from)
		desk.Sources = []commands.Source{source}
	case words[0] == "estimate", words[0] == "request" && len(limits) > 0:
		desk.Sources = []commands.Source{source}
	case slices.Contains(readers, words[0]) && words[0] != "audit":
		if source, err = f.source(name); err != nil {
			return nil, err
		}
		desk.Sources = []commands.Source{source}
	}
	return &app{bot: &bot.Bot{Desk: desk}}, nil
}

// jobID is a name that only HTCondor gives.
var jobID = regexp.MustCompile(`^\d+\.\d+$`)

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
		words = append(words, "--config", prose.Quote(f.config))
	default:
		if name == "request" {
			words = append(words, "--draft")
		}
		if words = append(words, f.words()...); f.from != "" {
			words = append(words, "--from", prose.Quote(f.from))
		}
		if f.htcondor == ownPool {
			words = append(words, "--htcondor")
		} else if f.htcondor != "" {
			words = append(words, prose.Quote("--htcondor="+string(f.htcondor)))
		}
		for _, limit := range f.limits {
			words = append(words, "--limit", prose.Quote(limit))
		}
	}
	return strings.Join(words, " ")
}

// planExtensions tell a file's name from a word of a plan.
var planExtensions = []string{".csv", ".tsv", ".tab", ".txt", ".yaml", ".yml", ".json", ".md", ".markdown", ".rst", ".org", ".wiki", ".adoc", ".html"}

// withFiles puts each file's text in place of its name. Only a terminal does that: a chat names no file of this machine.
func withFiles(args []string, s streams) ([]string, error) {
	if len(args) == 0 && !s.interactive() {
		args = []string{"-"}
	}
	var words []string
	for _, arg := range args {
		extension := strings.ToLower(filepath.Ext(arg))
		isFile := slices.Contains(planExtensions, extension) || strings.ContainsRune(arg, filepath.Separator) && !strings.Contains(arg, "=")
		switch {
		case slices.Contains([]string{".xlsx", ".xls", ".ods", ".numbers"}, extension):
			return nil, fmt.Errorf("%s is a workbook; save its sheet as CSV, and name that", arg)
		case arg == "-" || isFile:
			text, err := planText(arg, s.in)
			if err != nil {
				return nil, err
			}
			words = append(words, text+"\n")
		default:
			words = append(words, arg)
		}
	}
	return words, nil
}

func planText(path string, in io.Reader) (string, error) {
	if path == "-" {
		path = "standard input"
	} else {
		file, err := os.Open(path)
		if err != nil {
			return "", fmt.Errorf("%w; check the file's name", err)
		}
		defer file.Close()
		in = file
	}
	text, err := readPasted(in)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	} else if len(bytes.TrimSpace(text)) == 0 {
		return "", fmt.Errorf(`%s is empty; say which machines, as in "estimate 20 x n1-standard-8 gpu=v100:4"`, path)
	}
	return string(text), nil
}

func readPasted(in io.Reader) ([]byte, error) {
	text, err := input.Read(in, 2*commands.LongestText+2) // UTF-16 takes twice the room
	if errors.Is(err, input.ErrTooLarge) {
		err = fmt.Errorf("it is over %d MiB; give only the part that matters", commands.LongestText>>20)
	}
	return text, err
}
