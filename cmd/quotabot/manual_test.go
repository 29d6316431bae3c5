package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// These tests guard the promise that whatever follows the manual keeps working.

// codeBlock is one fenced example of the manual.
type codeBlock struct {
	place    string // its page and line
	language string
	text     string
}

var fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

func manualBlocks(t *testing.T) []codeBlock {
	t.Helper()
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	pages = append(pages, "../../README.md")

	var blocks []codeBlock
	for _, page := range pages {
		content, err := os.ReadFile(page)
		must(t, err)
		text := strings.ReplaceAll(string(content), "\r\n", "\n")
		for _, match := range fencedBlock.FindAllStringSubmatchIndex(text, -1) {
			line := 1 + strings.Count(text[:match[0]], "\n")
			blocks = append(blocks, codeBlock{
				place:    fmt.Sprintf("%s:%d", filepath.Base(page), line),
				language: text[match[2]:match[3]],
				text:     text[match[4]:match[5]],
			})
		}
	}
	return blocks
}

// commandLine is one call of the program in the manual.
type commandLine struct {
	place      string
	args       []string
	transcript bool // it follows a prompt, and is shown with its answer on other data than the demo's
	readsInput bool // a file or a pipe gives it input that this test does not have
}

// programCall captures what precedes the program's name, its arguments, and the rest of the line.
var programCall = regexp.MustCompile(`(?m)^ *(\$ |.*\| )?(?:quotabot|go run \./cmd/quotabot) ([a-z-][^#<>|\n]*)(.*)$`)

func manualCommandLines(t *testing.T) []commandLine {
	t.Helper()
	var lines []commandLine
	for _, block := range manualBlocks(t) {
		if block.language != "sh" && block.language != "" {
			continue
		}
		for _, match := range programCall.FindAllStringSubmatch(block.text, -1) {
			before, arguments, after := match[1], match[2], match[3]
			piped := strings.HasSuffix(before, "| ")
			redirected := strings.HasPrefix(after, "<") && !strings.HasPrefix(after, "< /dev/null")
			lines = append(lines, commandLine{
				place:      block.place,
				args:       strings.Fields(arguments),
				transcript: before == "$ ",
				readsInput: piped || redirected,
			})
		}
	}
	return lines
}

// runsOnDemo reports whether to run the line for real. It must then read nothing but the demo's files in the working folder.
func (c commandLine) runsOnDemo() bool {
	command := c.args[0]
	if c.transcript || c.readsInput {
		return false
	}
	// serve and watch do not end by themselves. The demo is slow, and the test has run it already.
	if slices.Contains([]string{"serve", "watch", "demo"}, command) {
		return false
	}
	namesFiles := false
	for i, arg := range c.args {
		if strings.Contains(arg, "://") {
			return false
		}
		isPath := i > 0 && slices.Contains([]string{"--from", "--config", "--baseline"}, c.args[i-1])
		if !isPath {
			continue
		}
		_, err := os.Stat(arg)
		if err != nil || !filepath.IsLocal(arg) {
			return false
		}
		namesFiles = true
	}
	// Without a file to read, any other command would look for a running cluster or pool.
	needsNoSource := slices.Contains([]string{"estimate", "explain", "completion", "version"}, command)
	return namesFiles || needsNoSource
}

// runExample runs the program, and reports a failure with the example's place.
func runExample(t *testing.T, place, input string, args ...string) {
	t.Helper()
	var problems bytes.Buffer
	code := run(t.Context(), args, streams{in: strings.NewReader(input), out: io.Discard, err: &problems})
	if code != 0 {
		t.Errorf("%s: quotabot %s: exit %d: %s", place, strings.Join(args, " "), code, &problems)
	}
}

func TestManualCommandLinesWork(t *testing.T) {
	lines := manualCommandLines(t)
	t.Chdir(t.TempDir())
	t.Setenv("EVENTS_TOKEN", "a-token-for-this-test")
	runExample(t, "the demo", "", "demo", "--dir", ".")

	ran := 0
	for _, line := range lines {
		if line.runsOnDemo() {
			t.Logf("%s: running %s", line.place, line.args)
			runExample(t, line.place, "", line.args...)
			ran++
			continue
		}
		// With --help the program finds the command and parses every flag, but does nothing.
		t.Logf("%s: parsing %s", line.place, line.args)
		withHelp := append(slices.Clone(line.args), "--help")
		runExample(t, line.place, "", withHelp...)
	}
	if ran == 0 {
		t.Errorf("none of the manual's %d command lines ran on the demo's data", len(lines))
	}
}

func (b codeBlock) hasTopKey(key string) bool {
	return strings.Contains("\n"+b.text, "\n"+key+":")
}

// isPlan reports whether the block is input for the estimate command.
func (b codeBlock) isPlan() bool {
	return b.language == "csv" || b.language == "yaml" && b.hasTopKey("workloads")
}

// isConfiguration takes all YAML for the bot's own, except a plan and Alertmanager's receivers.
func (b codeBlock) isConfiguration() bool {
	return b.language == "yaml" && !b.isPlan() && !b.hasTopKey("receivers")
}

// wholeConfiguration completes an example that shows only a part of the file.
func (b codeBlock) wholeConfiguration() string {
	const source = "sources:\n  - name: example\n    from: .\n"
	switch {
	case strings.HasPrefix(b.text, "    "): // these are keys of a source
		return source + b.text
	case b.hasTopKey("sources"):
		return b.text
	default:
		return b.text + source
	}
}

func TestManualConfigurationsLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "quotabot.yaml")
	found := 0
	for _, block := range manualBlocks(t) {
		if !block.isConfiguration() {
			continue
		}
		found++
		err := os.WriteFile(path, []byte(block.wholeConfiguration()), 0o600)
		must(t, err)
		_, err = readConfig(path)
		if err != nil {
			t.Errorf("%s: %v", block.place, err)
		}
	}
	if found == 0 {
		t.Error("the manual has no example of a configuration")
	}
}

func TestManualPlansAreEstimated(t *testing.T) {
	found := 0
	for _, block := range manualBlocks(t) {
		if block.isPlan() {
			found++
			runExample(t, block.place, block.text, "estimate")
		}
	}
	if found == 0 {
		t.Error("the manual has no example of a plan")
	}
}
