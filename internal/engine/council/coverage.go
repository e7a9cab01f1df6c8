package council

// Coverage says how much of the input was read.
type Coverage struct {
	// Complete says that a quorum read all the text, and that nothing is Unread.
	Complete bool  `json:"complete"`
	Gaps     []Gap `json:"gaps"`
	// Unread are the changes that no model could see. Each forbids approval.
	Unread []Omission `json:"unread,omitempty"`
	// Skipped are the images, fonts, audio and video, which forbid nothing.
	Skipped []Omission `json:"skipped,omitempty"`
	// Binaries are the files of a diff that hold no text, whether unread or skipped.
	Binaries []string `json:"binaries,omitempty"`
}

// A Gap is a stretch of the input that one seat did not read.
type Gap struct {
	Role   Role   `json:"role"`
	Missed string `json:"missed"`
	Bytes  int    `json:"bytes"`
	Reason string `json:"reason"`
}

// An Omission is a changed file whose change was shown to no model.
type Omission struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (o Omission) String() string { return o.Path + " (" + o.Reason + ")" }
