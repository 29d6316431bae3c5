package stage

import (
	"time"

	"github.com/quotabot/quotabot/fixtures/demo"
)

// story acts out people and platforms. The bot's part is not written here.
type story struct {
	name   Telling
	title  string
	scenes []scene
	// about names the story's incidents and requests. The bot's posts on any others are not shown.
	about []string
	// onRequest is set on a story that moves the clock by days, and so happens only where it is told.
	onRequest bool
}

// scene is a part of a story.
type scene struct {
	main  bool // it belongs to the first minute
	steps []step
}

func mainScene(steps ...step) scene { return scene{main: true, steps: steps} }
func sideScene(steps ...step) scene { return scene{steps: steps} }

// stories are in the order in which they happen, which gives the requests their ids.
func stories() []story {
	const gpus, cores = "PREEMPTIBLE_NVIDIA_V100_GPUS", "N2_CPUS"
	return []story{
		{name: "job", title: "A job that asks for 12 GiB is stuck.", scenes: []scene{
			mainScene(
				say(requester, "why is my job stuck?"),
				say(requester, "and with 4 GB?"),
			),
			sideScene(
				saveChart,
				say(requester, "why big-job details"),
			),
		}},
		{name: "cloud", title: "Google refuses the GPU machines that CI pools ask for.", about: []string{"I1", "I2", "R1", "R2"}, scenes: []scene{
			mainScene(storm(demo.Errors("ml/gpu-4", gpus, 128, 0, 1200), demo.Errors("ml/gpu-4-300gb", gpus, 128, 0, 400))),
			sideScene(
				pause(time.Minute),
				tell("The errors keep coming, and now for cores too. Each quota still has one message."),
				storm(demo.Errors("ml/gpu-4", gpus, 128, 1200, 300), demo.Errors("ml/gpu-4-300gb", gpus, 128, 400, 100), demo.Errors("ml/cpu-32", cores, 256, 0, 300)),
			),
			mainScene(say(reviewer, "approve R1"), quotePatch(1)),
			sideScene(
				say(reviewer, "we want 20 machines for ml/cpu-64"),
				tell("A quarter of an hour passes. The GPU errors have stopped."),
				pause(10*time.Minute), storm(demo.Errors("ml/cpu-32", cores, 256, 300, 20)), pause(5*time.Minute),
			),
		}},
		{name: "toolforge", title: "A beginner's tool is not allowed a job of 12 GB.", about: []string{"R3"}, scenes: []scene{sideScene(
			say(requester, "would 12 GB work for tool-example?"),
			say(requester, "request tool-example memory=12GB concurrent=1 task=T100003 the monthly import needs it"),
			say(requester, "approve R3"),
			say(reviewer, "show R3 details"),
			say(reviewer, "approve R3"),
			tell("An admin deploys the new quota."),
			pause(4*time.Minute), cluster(demo.Deployed),
			tell("ana submits the job, with mem: 12Gi."),
			pause(time.Minute), cluster(demo.Submitted),
			say(requester, "why import"),
			say(requester, "explain why does --mem:12Gi not work?"),
		)}},
		{name: "drain", title: "Eight-core jobs never start on an HTCondor pool.", about: []string{"R4"}, scenes: []scene{sideScene(
			tell("ana's group has plenty of quota, and condor_q says that six machines can run her jobs."),
			say(requester, "job 73.0 has been idle all night"),
			say(reviewer, "status grid"),
			say(requester, "request group_wide fix=drain our jobs have waited all night"),
			say(reviewer, "approve R4"),
			tell("An admin deploys the settings, and a machine drains."),
			pause(time.Minute), drain(4),
		)}},
		{name: "priority", title: "The HTCondor user with the best priority gets nothing.", scenes: []scene{sideScene(
			say(reviewer, "why example2"),
			say(reviewer, "suggest example2 fix=preemption"),
		)}},
		{name: "raise", title: "A raise ends by itself after three days.", about: []string{"R5", "R6"}, onRequest: true, scenes: []scene{sideScene(
			say(requester, "request team-example total=24Gi for=3d the import is due"),
			say(reviewer, "approve R5"),
			say(reviewer, "deploy R5"),
			say(reviewer, "wait 3d"),
			say(reviewer, "deploy R6"),
		)}},
	}
}
