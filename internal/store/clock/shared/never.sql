{{/* A time beyond this is somebody's way to say "never", and no clock's mistake. */ -}}
{{after "3155760000"}}
