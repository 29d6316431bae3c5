package patch

import "fmt"

// Obstacle is why a value cannot be patched.
type Obstacle string

// The obstacles. The comments say which fields of an UnpatchableError each fills, besides Name.
const (
	Shared     Obstacle = "shared"      // editing it would change other values too
	SharedFile Obstacle = "shared-file" // other namespaces or clusters take their limits from the file
	Referenced Obstacle = "referenced"  // the settings in Others are defined by it
	Generated  Obstacle = "generated"   // the file computes it, or is itself generated
	Absent     Obstacle = "absent"      // the file has no place for it
	Missing    Obstacle = "missing"     // the file does not exist
	Encoding   Obstacle = "encoding"    // the file is not UTF-8, so git would not take a text patch
	Sealed     Obstacle = "sealed"      // SOPS would not decrypt the file after an edit by anything else
	Linked     Obstacle = "linked"      // Name, which is the file or a folder above it, is a symbolic link
	Foreign    Obstacle = "foreign"     // the file is written in Language
	Indexed    Obstacle = "indexed"     // its path counts the items of a list, and the item is not plainly the scope's
	Overridden Obstacle = "overridden"  // what is in Others has the last word
	Elsewhere  Obstacle = "elsewhere"   // the file does not set it, and Live comes from a place that may be read later
	Differs    Obstacle = "differs"     // the file has InFile, the system has Live, and no request explains that
	Unsurveyed Obstacle = "unsurveyed"  // the repository is too large to see what else uses the file

	Tied        Obstacle = "tied"        // the same value sets what is in Others, which was not asked for
	Ineffective Obstacle = "ineffective" // no edit that was tried gives it its new value
	NotFound    Obstacle = "not-found"   // nothing in the repository gives it
	Ambiguous   Obstacle = "ambiguous"   // each of Others gives it, with the live value
	Remote      Obstacle = "remote"      // File takes something from outside the repository
	Plugin      Obstacle = "plugin"      // File needs a program to be run
	Installed   Obstacle = "installed"   // File has the tool Name deploy it, with values that are not read
	Broken      Obstacle = "broken"      // File cannot be rendered; Name, if it is set, is a file that it lacks
	NoAmount    Obstacle = "no-amount"   // File gives InFile for it, which Kubernetes cannot read
	Invalid     Obstacle = "invalid"     // a rule in File does not allow the new value
	TooLarge    Obstacle = "too-large"   // File cannot be rendered within the limits of size and time
)

// UnpatchableError says that a person must make the change. It is an answer, not a failure: the values go in a ticket.
type UnpatchableError struct {
	Obstacle Obstacle `json:"obstacle"`
	Name     string   `json:"name,omitempty"`
	File     string   `json:"file,omitempty"` // the one that it is about
	Others   []string `json:"others,omitempty"`
	InFile   string   `json:"in_file,omitempty"`
	Live     string   `json:"live,omitempty"`
	Language Language `json:"language,omitempty"`
}

func (e *UnpatchableError) Error() string {
	return fmt.Sprintf("%s cannot be patched (%s)", e.Name, e.Obstacle)
}

// Fault is a rule of a repository that its values break, such as one of a chart's schema.
type Fault struct{ File, Rule string }
