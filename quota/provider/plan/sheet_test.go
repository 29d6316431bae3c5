package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/quotabot/quotabot/quota"
)

// oneRow is a sheet of n2-standard-8 machines. Its columns are written as "HEADING=VALUE|…".
func oneRow(columns string) string {
	headings, values := []string{"Machine type"}, []string{"n2-standard-8"}
	for column := range strings.SplitSeq(columns, "|") {
		heading, value, _ := strings.Cut(column, "=")
		headings, values = append(headings, heading), append(values, `"`+value+`"`)
	}
	return strings.Join(headings, ",") + "\n" + strings.Join(values, ",") + "\n"
}

func TestColumnsThatGiveTheCount(t *testing.T) {
	for columns, want := range map[string]quota.Amount{
		"Node count=2|Max node count=40": 40, "Nodes=2|Max nodes=40": 40, "Count=2|maxNodeCount=40": 40, "Qty=2|Autoscaling max=40": 40,
		"Min=1|Max=40": 40, "Min size=1|Max size=40": 40, "Nodes (min)=1|Nodes (max)=40": 40, "VMs=2|Peak VMs=1,200": 1200,
		"Count=12|Max nodes=": 12, "Count=|Max nodes=12": 12, "Count=2|Min nodes=5": 5, "Initial node count=2|Max replicas=9": 9,
		"Nodes=4|Zones=3|Total nodes=12": 12, "Nodes=12|Zones=3|Total nodes=12": 12, "Nodes=4|Total VMs=12": 12, "Total nodes=12": 12,
		"Nodes per zone=4|Zones=3": 12, "Nodes/zone=4|# AZs=3": 12, "Nodes per zone=1|Max nodes per zone=4|Zones=us-west1-a, us-west1-b": 8,
		"Nodes per zone=4|Zone=us-west1-a": 4, "Nodes per zone=4|Total nodes=12": 12,

		"Count=12|Zones=1|Replicas=1|Regions=us-west1|Max surge=0|Regional=no|Total=12|Autoscaling=yes":                   12,
		"Count=12|Max pods per node=110|Max unavailable=1|Hours per day=8|Max run time=24|Priority=3|Year=2026":           12,
		"Count=12|Cost per node=225|Total=2700|Total cost=2700|Monthly budget=3000|Cost center=4711|Time zone=UTC+1":      12,
		"Count=12|vCPUs per node=8|Total vCPUs=96|Cores=4|CPUs=96|RAM (GB)=32|Total memory=384|Max CPU utilization=80%":   12,
		"Count=12|Node pool=pool 1|Node version=1.31|Cluster=2|Environment=prod|Max users=50|Team size=4|Ticket=1234":     12,
		"Count=12|GPU driver version=550|Disk encryption=CMEK|GPUs wanted=|Notes=up to 40 later|Pricing=on-demand|Rack=7": 12,

		"Count=12|Environments=prod only|Jobs=1|Users=the lab|Peak hours=9-17|Node hours=96|GPU memory (GB)=16|Storage bucket=logs|OS=Debian 12": 12,
	} {
		got, err := needs(oneRow(columns))
		if got["INSTANCES"] != want {
			t.Errorf("%s: %d machines, want %d (%v)", columns, got["INSTANCES"], want, err)
		}
	}
}

func TestAColumnThatIsNotWorkedOutIsNamed(t *testing.T) {
	for _, columns := range []string{
		"Zones=3", "Number of zones=3", "Node locations=a/b/c", "Zones=all", "Zone=us-west1-a, us-west1-b", "Regions=2", "Regions=us-west1, us-east1", "Regional=yes", "Multi-AZ=true",
		"Replicas=3", "Copies=2", "Clusters=2", "Environments=dev, prod", "Concurrent jobs=3", "Multiplier=x2",
		"Max surge=1", "Surge upgrade=25%", "Spare nodes=4", "Headroom %=20", "Autoscaling=2-40", "Scale to=40", "Spot nodes=10", "Nodes in 2027=40", "Node limit=40", "Upper bound=40", "Pool size=9",
		"Total=12", "Total nodes=3", "Max nodes=unlimited", "Max nodes per zone=9", "Nodes per region=9", "Desired nodes=9",
		"Max nodes at a time=40", "Nodes at peak hours=40", "Peak usage (nodes)=40", "High memory nodes=40", "Count (next year)=40", "Worst case=40", "High=40",
		"Runs at the same time=5", "Number of jobs=5", "Students=50", "Replicas at peak time=3", "Environments=dev and prod only", "GPU ID=T4", "Disk usage GB=500", "Image disk GB=500",
		"vCPUs=16", "vCPUs per node=32", "Total vCPUs=96", "Accelerators per node=2", "Scratch GB=500", "Disks per node=2", "External IPs per node=2", "Billing=Spot",
		"On-demand=no", "Always on=yes",
	} {
		heading, _, _ := strings.Cut(columns, "=")
		got, err := needs(oneRow("Count=4|" + columns))
		if !strings.Contains(fmt.Sprint(err), heading) {
			t.Errorf("%s gives %v and %v", columns, got, err)
		}
	}
	for columns, heading := range map[string]string{
		"Nodes per job=4|Jobs=3": "Nodes per job", "Nodes=1|Max nodes=4|Zones=3|Total nodes=3": "Zones", "Nodes per zone=4|Zones=3|Total nodes=4": "Total nodes",
	} {
		if got, err := needs(oneRow(columns)); !strings.Contains(fmt.Sprint(err), heading) {
			t.Errorf("%s gives %v and %v", columns, got, err)
		}
	}
}

func TestOtherHeadingsForGPUsAndDisksAreRead(t *testing.T) {
	const row = "\n10,n1-standard-4,T4,500\n"
	want, err := needs("Count,Type,GPU,Disk GB" + row)
	if err != nil {
		t.Fatal(err)
	}
	got, err := needs("Count,Type,GPU name,OS disk GB" + row)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestEveryFormOfOneTableAgrees(t *testing.T) {
	const (
		csv  = "Workload,Count,Machine type,Spot\ntrain,20,n1-standard-8,\n,2,n1-standard-4,\nsweep,5,c2-standard-60,yes\n"
		yaml = "workloads:\n  - 20 x n1-standard-8 + 2 x n1-standard-4\n  - 5 x c2-standard-60 spot\n"
	)
	want, err := needs(csv)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		"# Plan\n\nFor March, roughly:\n\n| Workload | Count | Machine type | Spot |\n|:--|--:|:-:|---|\n| **train** | 20 | `n1-standard-8` | |\n| | 2 | n1-standard-4 | |\n| sweep | 5 | c2-standard-60 | yes |\n| **Total** | 27 | | |\n\nThanks, Ana\n",
		"Count | Machine type | Workload\n--- | --- | ---\n20 | n1-standard-8 | train\n2 | n1-standard-4 | train\n\n## Later\n\nType | Spot | Nodes | Name\n-|-|-|-\nc2-standard-60 | yes | 5 | sweep\n",
		"||Workload||Count||Type||Spot||\n|train|20|n1-standard-8| |\n||2|n1-standard-4| |\n|sweep|5|c2-standard-60|yes|\n",
		"+---+---+\n| Name | Count | Type | Spot |\n+===+===+\n| train | 20 | n1-standard-8 | |\n+---+---+\n| | 2 | n1-standard-4 | |\n| sweep | 5 | c2-standard-60 | x |\n+---+---+\n3 rows in set\n",
		"┌───┬───┐\n│ Name │ Count │ Type │ Spot │\n├───┼───┤\n│ train │ 20 │ n1-standard-8 │ │\n│ │ 2 │ n1-standard-4 │ │\n│ sweep │ 5 │ c2-standard-60 │ ✓ │\n└───┴───┘\n",
		"Workload  Count  Machine type    Spot\n--------  -----  --------------  ----\ntrain        20  n1-standard-8\n              2  n1-standard-4\nsweep         5  c2-standard-60  yes\n",
		"Here it is, as asked:\n```csv\n" + csv + "```\nIs that too much, or fine?\n",
		"```" + strings.TrimSpace(csv) + "```",
		"Workload,Count,Machine type,Spot\n---,---:,---,---\ntrain,20,n1-standard-8,\nｔｒａｉｎ,2,n1-standard-4,\nsweep,5,c2-standard-60,yes\n",
		"~~~\n" + csv + "~~~\n",
		"ana@host:~$ cat plan.csv\nCount,Type,Spot,Name\n20,n1-standard-8,,train\n2,n1-standard-4,,\n5,c2-standard-60,yes,sweep\nana@host:~$ \n",
		"$ cat plan.yaml\n" + yaml + "$ \n",
		"Here it is\n```yaml\n" + yaml + "```\nThanks\n",
		"```\n20 x n1-standard-8 + 2 x n1-standard-4\n5 x c2-standard-60 spot\n```\n",
	} {
		got, err := needs(text)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s%v\n%s", text, err, diff)
		}
	}
}

func TestAFormThatIsNotReadIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"NAME  LOCATION  MASTER_VERSION  MACHINE_TYPE  NUM_NODES\nci    us-west1  1.31            e2-medium     9\n": "gcloud's table",
		"NAME  ZONE        MACHINE_TYPE  STATUS\nvm-1  us-west1-a  e2-medium     RUNNING\n":                          "gcloud's table",
		"<table>\n<tr><th>Count</th><th>Type</th></tr>\n":                                                            "HTML",
		"Name  Count  Type  Spot\ntrain 20 n1-standard-8\n":                                                          "line 2 names machines outside the columns",
		"```\nName,Count,Type\na,2,e2-small\n```\nand 5 x n2-standard-8 too\n":                                       "line 5 names machines outside the columns",
		"nodePools:\n  - {count: 2, type: e2-small}\n":                                                               `no key "nodePools"`,
		"Pools:\n  - 2 x e2-small\n":                                                                                 `no key "Pools"`,
		"zones: 3\nworkloads:\n  - 2 x e2-small\n":                                                                   `no key "zones"`,
		"workloads:\n  - {count: 2, type: e2-small, max: 40}\n":                                                      `no key "max"`,
		"workloads:\n  - {replicas: 2, machines: [2 x e2-small]}\n":                                                  `no key "replicas"`,
		"workloads:\n  - 2 x e2-small\nMax nodes: 40 at most\n":                                                      `no key "Max nodes"`,
		"workloads:\n  - {count: 2, type: e2-small, count: 40}\n":                                                    "count",
	} {
		if got, err := needs(text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v and %v; want %q", text, got, err, want)
		}
	}
}

func TestNodePoolsRunTogetherAndWorkloadsInTurn(t *testing.T) {
	for heading, want := range map[string]quota.Amount{"Node pool": 18, "Node group name": 18, "Workload": 12} {
		got, err := needs(heading + ",Count,Machine type\nweb,12,n2-standard-8\nbatch,6,n2-standard-8\n")
		if got["INSTANCES"] != want {
			t.Errorf("%s: %d machines, want %d (%v)", heading, got["INSTANCES"], want, err)
		}
	}
}
