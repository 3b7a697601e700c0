package update

// Exposure says whether a known risk applies to a cluster.
type Exposure string

// These are the exposures to a risk.
const (
	Exposed         Exposure = "Exposed"
	NotExposed      Exposure = "NotExposed"
	UnknownExposure Exposure = "Unknown"
)

// Risk is a known issue of a conditional update.
type Risk struct {
	Name     string   `json:"name"`
	Message  string   `json:"message"`
	URL      string   `json:"url"`
	Exposure Exposure `json:"exposure"`
}
