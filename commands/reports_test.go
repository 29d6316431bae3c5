package commands_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/quotabot/quotabot/commands"
	"github.com/quotabot/quotabot/fixtures/kubedump"
	"github.com/quotabot/quotabot/fixtures/rig"
	"github.com/quotabot/quotabot/notify/answer"
	"github.com/quotabot/quotabot/notify/prose"
	"github.com/quotabot/quotabot/quota"
	"github.com/quotabot/quotabot/storage"
)

// manyTeams is a rig with one cluster. Team N has a worker of 64 GiB, and uses 60 GiB of its quota of 60+N. ana owns team-1.
func manyTeams(t *testing.T, teams int, more func(*kubedump.Dump)) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	d := kubedump.New(r.Now)
	for i := range teams {
		team, worker := fmt.Sprint("team-", i), fmt.Sprint("worker-", i)
		d.Node(worker, "32", "64Gi")
		d.Quota(team, "compute", fmt.Sprintf("limits.memory=%dGi requests.memory=%[1]dGi requests.cpu=8", 60+i))
		d.Pod(team, "web", worker, kubedump.Spec("1", "60Gi"))
	}
	if more != nil {
		more(d)
	}
	r.Must(os.WriteFile(r.Path("teams.json"), d.JSON(), 0o600))
	source := r.Desk.Sources[1]
	source.Reader = r.Dump(r.Path("teams.json"))
	source.Files = nil
	source.Owners = []commands.Owners{{Scope: "team-1", People: []storage.Person{"ana"}}}
	r.Desk.Sources = []commands.Source{source}
	return r
}

func inTerminal(t *testing.T, r *rig.Rig, line string, export bool) commands.Reply {
	t.Helper()
	reply, err := r.Desk.Run(t.Context(), commands.Call{Person: "admin", Words: commands.Words(line), Terminal: true, Export: export})
	r.Must(err)
	return reply
}

// sheetOf gives each row of a command's CSV by its columns.
func sheetOf(t *testing.T, r *rig.Rig, line string) (rows []map[string]string) {
	t.Helper()
	var text bytes.Buffer
	r.Must(inTerminal(t, r, line, true).Report.(answer.List).Sheet().Write(&text))
	records, err := csv.NewReader(&text).ReadAll()
	r.Must(err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, column := range records[0] {
			row[column] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

func jsonOf(t *testing.T, r *rig.Rig, line string) string {
	t.Helper()
	text, err := json.Marshal(inTerminal(t, r, line, true).Report)
	r.Must(err)
	return string(text)
}

func TestStatusRanksAndMarksScopesByTheirFullestLimit(t *testing.T) {
	t.Parallel()
	r := manyTeams(t, 70, func(d *kubedump.Dump) { d.Pod("team-69", "busy", "worker-69", kubedump.Spec("8", "1Gi")) })
	short := r.Say("ben", "status")
	r.Has(short, "At 80% of a quota or more: team-69, team-0, team-1 and 14 more.", "cpu 112% ! over", "memory 100% ! full", "memory 98% ! near", "status all")
	if words := len(strings.Fields(short)); words > 140 {
		t.Errorf("%d words:\n%s", words, short)
	}
	r.Has(r.Say("ben", "status all"), "Of 70 scopes, 17 are at 80%", "That leaves out 20 less full", "quotabot status all")
	whole := prose.Plain{}.Render(inTerminal(t, r, "status all", false).Message)
	if strings.Count(whole, "team-") != 70 || strings.Index(whole, "team-15 ") > strings.Index(whole, "team-16 ") {
		t.Errorf("not all are there in order:\n%s", whole)
	}
	r.Desk.Sources[0].WarnPercent = 99
	near := r.Say("ben", "who is near their limit?")
	r.Has(near, "2 are at 99%", "team-69", "team-0")
	r.Lacks(near, "team-1")
	for _, line := range []string{"status", "status all"} {
		own := r.Say("ana", line)
		r.Has(own, "team-1")
		r.Lacks(own, "team-0", "team-69")
	}
	rows := sheetOf(t, r, "status")
	if first := rows[0]; len(rows) != 3*70 || first["used"] != "9" || first["unit"] != "cores" || first["percent"] != "112.5" || first["near"] != "true" {
		t.Errorf("%d rows, the first %v", len(rows), first)
	}
	if rows := sheetOf(t, r, "status team-3"); len(rows) != 3 || rows[0]["limit"] != fmt.Sprint(63*quota.GiB) {
		t.Errorf("one scope has %v", rows)
	}
}

func TestAnExportLeavesOutWhatIsUnknownAndNamesWhatItCouldNotRead(t *testing.T) {
	t.Parallel()
	r := manyTeams(t, 2, func(d *kubedump.Dump) {
		d.Quota("team-0", "disks", "requests.storage=1Ti")
		d.Pod("free", "web", "worker-0", kubedump.Spec("1", "1Gi"))
	})
	r.Desk.Sources = append(r.Desk.Sources, commands.Source{Name: "lost", Reader: r.Dump(r.Path("nothing.json"))})
	r.Has(jsonOf(t, r, "status"),
		`"resource":"requests.storage","unit":"bytes","limit":1099511627776}`, `"scope":"free","resource":"requests.memory","unit":"bytes","used":1073741824}`)
	for _, line := range []string{"status", "capacity", "idle"} {
		r.Has(jsonOf(t, r, line), `"unread_sources":["lost"]`)
		r.Has(strings.Join(answer.Lines(inTerminal(t, r, line, true).Caveats), " "), "I could not read lost")
	}
	if text := jsonOf(t, r, "requests all"); text != "[]" || len(sheetOf(t, r, "requests all"))+len(sheetOf(t, r, "idle")) > 0 {
		t.Errorf("an empty list is %s", text)
	}
	for _, line := range []string{"status --json", "requests all --csv", "capacity —json", "why team-0 --JSON"} {
		r.Refuses("ben", line, "only in a terminal")
	}
}

func TestCapacityCountsWaitingPodsAndApprovedRaises(t *testing.T) {
	t.Parallel()
	r := manyTeams(t, 4, func(d *kubedump.Dump) {
		d.Quota("batch", "compute", "requests.memory=500Gi")
		for i := range 18 {
			d.Pod("batch", fmt.Sprint("run-", i), "", kubedump.Spec("1", "24Gi"))
		}
		d.Pod("batch", "huge", "", kubedump.Spec("1", "65Gi"))
	})
	r.Has(r.Say("ben", "do we need more nodes?"), "9 more workers are needed for 18 waiting pods.", "746 GiB", "Short of room: batch.", "1 pod that is too large")
	r.Lacks(r.Say("ana", "capacity details"), "batch", "team-")
	r.Say("ana", "request team-1 total=349Gi")
	r.Has(r.Say("ben", "status team-1"), "team-1")
	r.Has(r.Say("ben", "how many more workers do we need?"), "9 more workers")
	r.Has(r.Say("ben", "audit cluster"), "80%")
	r.Say("ben", "approve R1")
	// Of its 288 GiB, the gaps on the present workers take 16, and those on the new ones 144.
	r.Has(r.Say("ben", "capacity"), "11 more workers are needed: 9 for 18 waiting pods, and 2 for approved raises.", "as if used in full: 288 GiB of memory")
	r.Has(jsonOf(t, r, "capacity"), `"workers":{"present":4,"more":11,"for_waiting":9,"for_raises":2,`, `"not_helped":{"too-large":1}`)
	if rows := sheetOf(t, r, "capacity"); rows[0]["promised"] != fmt.Sprint(746*quota.GiB) || rows[2]["more_workers"] != "11" {
		t.Errorf("got %v", rows)
	}
	r.Refuses("ben", "capacity team-1", "of a whole source")
	r.Has(rig.New(t).Say("ben", "capacity ci"), "no fixed workers", "N2_CPUS")
}

func TestTheRecordIsNarrowedByDateAndScope(t *testing.T) {
	t.Parallel()
	r := manyTeams(t, 3, nil)
	r.Desk.Sources[0].Owners = nil
	r.Desk.ExpireAfter = 0
	r.Say("ana", "request team-0 total=100Gi")
	r.Say("ana", "request team-1 total=101Gi")
	r.Say("ben", "deny R2")
	r.Wait(31 * 24 * time.Hour) // to 2 April
	r.Say("cleo", "approve R1")
	r.Say("ana", "request team-2 total=102Gi")
	r.Has(r.Say("ben", "requests all scope=taem-1"), "No source has a scope taem-1 now", "team-1")
	r.Lacks(r.Say("dana", "requests all scope=taem-1"), "team-1")
	r.Has(r.Say("ben", "requests denied"), "denied by ben")
	r.Refuses("ben", "requests all since=1m", "minutes or months")
	for line, want := range map[string]string{
		"requests":                            "R1 R3",
		"requests all since=2026-04-01":       "R3",
		"requests since=1 April all":          "R3",
		"requests all since=40d":              "R1 R2 R3",
		"requests all until=2026-03-02":       "R1 R2",
		"requests all since=2030-01-01":       "",
		"requests all scope=team-1":           "R2",
		"requests all scope=team-1,team-2":    "R2 R3",
		"requests scope=team-1, team-2 all":   "R2 R3",
		"requests all scope=team":             "",
		"requests scope=cluster:TEAM-*":       "R1 R3",
		"what did we approve this month?":     "R1",
		"what did we approve last month?":     "",
		"which requests were denied in March": "R2",
	} {
		var got []string
		for _, word := range strings.Fields(r.Say("ben", line)) {
			if len(word) == 2 && word[0] == 'R' {
				got = append(got, word)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s lists %v; want %s", line, got, want)
		}
	}
	r.Has(r.Say("ben", "requests all"), "2026-03-02", "cleo", "from 60 to 100 GiB")
	r.Refuses("ben", "requests since=soon", "is not a date")
	r.Refuses("ben", "requests scope=[", "no name or pattern")
	r.Refuses("ben", "requests since=April until=March", "until must be later")
	approved, denied := sheetOf(t, r, "requests all")[0], sheetOf(t, r, "requests denied")[0]
	if approved["approved_by"] != "cleo" || approved["new"] != fmt.Sprint(100*quota.GiB) || denied["approved_by"] != "" || denied["denied_by"] != "ben" {
		t.Errorf("got %v and %v", approved, denied)
	}
	_, err := time.Parse(time.RFC3339, approved["approved_at"])
	r.Must(err)
	r.Has(jsonOf(t, r, "show R1"), `"approved_by":["cleo"]`, `"by":"cleo","action":"approved"`)
}

func TestAnExportHasEveryRequestAndRunsNoText(t *testing.T) {
	t.Parallel()
	const count = 450
	long := strings.Repeat("word ", 199)
	reasons := [][2]string{
		{"=1+1", "'=1+1"}, {"+1", "'+1"}, {"-1", "'-1"}, {"@a", "'@a"}, {"\t=1", "'\t=1"}, {"\r=1", "'\r=1"}, {" =1", "' =1"}, {"\x1b=1", "'=1"},
		{"a, \"b\"\n=c", "a, \"b\"\n=c"}, {long, long},
	}
	r := manyTeams(t, 1, nil)
	r.Must(r.Desk.Store.Update(t.Context(), func(tx *storage.Tx) error {
		for i := range count {
			scope := quota.Scope(fmt.Sprint("team-", i))
			change := quota.Change{Kind: quota.TotalQuota, Scope: scope, Resource: "pods", Old: quota.NoLimit, New: 5}
			request := storage.Request{Source: "cluster", Requester: "ana", State: storage.Cancelled,
				Revision: storage.Revision{Number: 1, Scope: scope, Reason: reasons[i%len(reasons)][0], Changes: []quota.Change{change}}}
			if err := tx.Advance(&request, storage.Step{Action: storage.Action(storage.Cancelled)}); err != nil {
				return err
			}
		}
		return nil
	}))
	rows := sheetOf(t, r, "requests all")
	if len(rows) != count {
		t.Fatalf("%d rows", len(rows))
	}
	for i, row := range rows {
		if row["reason"] != reasons[i%len(reasons)][1] || row["old"] != "" || row["id"] != fmt.Sprint("R", i+1) {
			t.Fatalf("row %d is %q", i, row)
		}
	}
	r.Has(prose.Plain{}.Render(inTerminal(t, r, "requests all", false).Message), "450 requests.")
	r.Has(r.Say("ben", "requests all"), "R450", "These are the latest 50")
}

func TestReportsOnAStaleViewSaySo(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	cluster := r.GoLive()
	d := kubedump.New(r.Now)
	cluster.Apply(d.Node("worker", "8", "16Gi"), d.Quota("team", "compute", "requests.memory=8Gi"), d.Pod("team", "web", "worker", kubedump.Spec("1", "8Gi")))
	cluster.Lost = "it does not answer"
	for _, line := range []string{"capacity cluster", "status all cluster"} {
		said, err := r.Try("ben", line)
		r.Must(err)
		r.Has(said, "stale")
		r.Has(jsonOf(t, r, line), `"stale":true`)
		if row := sheetOf(t, r, line)[0]; row["stale"] != "true" {
			t.Errorf("%s gives %v", line, row)
		}
	}
}
