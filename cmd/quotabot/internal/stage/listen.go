package stage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/quotabot/quotabot/bot/console"
	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/notify"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

var errQuit = errors.New("quit")

// Listen takes commands until the input ends. Unless a person types them, it shows each before its answer.
func (st *Stage) Listen(ctx context.Context, in io.Reader, interactive bool) error {
	st.console.Person = requester
	var prompt func()
	if interactive {
		prompt = func() { fmt.Fprint(st.chat.Out, st.prompt()) }
	}
	err := console.Listen(ctx, in, prompt, func(line string) error {
		if !interactive {
			if err := st.echo(line); err != nil {
				return err
			}
		}
		return st.handle(ctx, line)
	})
	if errors.Is(err, errQuit) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func (st *Stage) prompt() string {
	style := st.chat.Style
	return style.Paint(prose.Bold, style.Paint(prose.Green, string(st.console.Person)+">")) + " "
}

// echo shows a line as if the present person had typed it.
func (st *Stage) echo(line string) error {
	_, err := fmt.Fprintln(st.chat.Out, st.prompt()+prose.Printable(line))
	return err
}

// handle runs a line. It is one of the demo's own commands only if all that follows the first word is that command's
// argument, since people's sentences start with the same words.
func (st *Stage) handle(ctx context.Context, line string) error {
	command, argument, _ := strings.Cut(strings.Join(commands.Words(line), " "), " ")
	command = strings.ToLower(command)
	switch {
	case (command == "quit" || command == "exit") && argument == "":
		return errQuit
	case command == "as" && (argument == "" || isName(argument)):
		return st.become(storage.Person(strings.ToLower(argument)))
	case command == "deploy" && (argument == "" || requestID.MatchString(argument)):
		return st.deploy(ctx, argument)
	case command == "wait" && lengthOfTime.MatchString(argument):
		return st.moveClock(ctx, argument)
	default:
		return errors.Join(st.console.Answer(ctx, line), st.wait(ctx, 0))
	}
}

var (
	oneWord   = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)
	requestID = regexp.MustCompile(`(?i)^R\d+$`)
	// lengthOfTime needs digits, as "wait a second" is something that people say. It also takes the lengths that the
	// clock refuses with a reason, such as months.
	lengthOfTime = regexp.MustCompile(`(?i)^(-?[\d.]+ ?(ms|[smhdwy]|(sec|second|min|minute|hr|hour|day|wk|week|mo|month|yr|year)s?) ?)+$`)
)

// notNames make a phrase with "as".
var notNames = strings.Fields("above agreed always asked before discussed ever expected if is mentioned needed planned promised requested said suggested usual well")

func isName(word string) bool {
	return oneWord.MatchString(word) && !slices.Contains(notNames, strings.ToLower(strings.TrimRight(word, ".")))
}

// become switches the person.
func (st *Stage) become(p storage.Person) error {
	switch p {
	case "requester":
		p = requester
	case "reviewer":
		p = reviewer
	case "", "quotabot":
		return st.chat.Reply(notify.Failure(errors.New(`say who you want to be, as in "as ben"`)))
	}
	st.console.Person = p
	role := "who may ask, but not approve"
	if slices.Contains(st.bot.Desk.Sources[0].Reviewers, p) {
		role = "a reviewer"
	}
	return st.narrate(fmt.Sprintf("You are now %s, %s.", p, role))
}

func (st *Stage) moveClock(ctx context.Context, by string) error {
	length, err := commands.ParseDuration(strings.ReplaceAll(by, " ", ""))
	if err != nil {
		return st.chat.Reply(notify.Failure(err))
	}
	return errors.Join(st.narrate("It is now "+st.now.Add(length).Format("2006-01-02 15:04 UTC")+"."), st.passTime(ctx, length))
}
