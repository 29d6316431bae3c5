package commands_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/demo"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/storage"
)

const stranger storage.Person = "slack:U09OTHER"

// told is all that someone gets for a line, an error included.
func told(r *rig.Rig, p storage.Person, line string) string {
	reply, err := r.Try(p, line)
	return fmt.Sprint(reply, err)
}

func TestSomeoneWhoIsNotListedIsToldOfNoOtherTenant(t *testing.T) {
	r := rig.New(t)
	r.Say("ana", "request tool-example memory=12Gi an example of a secret project")
	r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 0, 2))
	for line, hidden := range map[string]string{
		"status": "I1", "requests all": "tool-example", "show R1": "secret project", "show R2": "ml/", "show I1": "ml/", "cancel R1": "ana",
		"why big": "big-job", "why team-exampl": "team-example", "why gpu": "ml/", "why build": "web/build", "audit": "ml/",
		"status team-example": "big-job", "why team-example": "big-job", "suggest team-example memory=14Gi": "big-job",
		"request team-example memory=14Gi --preview": "big-job", "status team-example details": "big-job",
		"suggest N2_CPUS": "ml/", "request N2_CPUS --preview": "ml/", "request N2_CPUS cpu=3": "cpu-32",
		"request tool-example pods=30 --draft": "other-example",
	} {
		r.Has(told(r, "ben", line)+told(r, "ben", "show R1 details"), hidden)
		r.Lacks(told(r, stranger, line), hidden)
	}
	breaks(t, r, stranger, "mute I1 30d", commands.ErrNotListed)
	breaks(t, r, stranger, "request N2_CPUS", commands.ErrOthersPools)

	r.Has(r.Say(stranger, "why big-job"), "no worker has")
	r.Say(stranger, "request big-job memory=14Gi my own reason")
	r.Has(r.Say(stranger, "show R3"), "my own reason")
	r.Has(r.Say(stranger, "requests"), "R3")
	r.Say("ben", "deny R2")
	r.Say(stranger, "request ml/gpu-4-300gb max=9")
	r.Has(r.Say("ben", "show R4 details"), "ml/gpu-4 holds")
	r.Lacks(r.Say(stranger, "show R4 details"), "ml/gpu-4 holds")
}

func TestWithoutOwnersAListedPersonSeesAndMutesButNotInPublic(t *testing.T) {
	r := rig.New(t)
	r.Say(stranger, twelve)
	r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 0, 2))
	r.Has(r.Say("ana", "requests"), "tool-example")
	r.Say("ana", "mute I1")
	reply, err := r.Desk.Hear(t.Context(), commands.Call{Person: "ana", Place: storage.Place{Destination: "help"}, Overheard: true}, "requests")
	r.Must(err)
	r.Lacks(prose.Plain{}.Render(reply.Message), "tool-example")
}

func TestTheTerminalSeesAllButMayDoNoMore(t *testing.T) {
	r := asked(t)
	r.Send(demo.Errors("ml/gpu-4", rig.GPUs, 128, 0, 2))
	run := func(line string) string {
		reply, err := r.Desk.Hear(t.Context(), commands.Call{Person: "system:root", Terminal: true}, line)
		return fmt.Sprint(prose.Plain{}.Render(reply.Message), err)
	}
	r.Has(run("requests"), "tool-example")
	r.Has(run("request team-example pods=30 --draft"), "+    pods:")
	r.Has(run("approve R1"), "only a reviewer")
	r.Has(run("mute I1"), "listed")
}

func TestOnlyReviewersAreToldWhomAnHTCondorSettingWouldCost(t *testing.T) {
	r := rig.New(t)
	r.Desk.Sources = []commands.Source{{Name: "campus", Reader: r.Dump(r.Path("campus")), Reviewers: []storage.Person{"ben"}, Alerts: []storage.Destination{"ops"}}}
	const line = "request example2 fix=preemption"
	r.Lacks(told(r, stranger, line+" --preview")+told(r, stranger, line+" --draft")+r.Say(stranger, line)+r.Say(stranger, "show R1 details"), "example1", "example3")
	r.Has(r.Say("ben", "show R1"), "of example")
	r.Has(r.Chat.Text("R1"), "of example")
}

func TestANameIsNotTakenForAnothersWhileASourceCannotBeRead(t *testing.T) {
	r := rig.New(t)
	prod := r.Desk.Sources[1]
	prod.Name, prod.Reader = "prod", r.Dump(r.Path("prod.json"))
	r.Must(os.WriteFile(r.Path("prod.json"), nil, 0o600))
	r.Desk.Sources = append(r.Desk.Sources, prod)
	r.Has(told(r, "ana", "why big-job"), "this is from the source cluster", "cannot read prod", "request cluster:big-job")
	r.Refuses("ana", "request big-job memory=14Gi", `"cluster:big-job"`)
	r.Has(told(r, "ana", "request cluster:big-job memory=14Gi"), "in the source cluster")
}
