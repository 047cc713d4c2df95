package apphost

// RunID lets tests follow a run as its views do.
func (a *App) RunID() (string, error) { return a.runID() }
