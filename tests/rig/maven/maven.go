// Package maven fetches Java programs from Maven Central for tests, and runs them.
package maven

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Classpath returns a class path of the artifacts, each written as
// group:name:version, and what they need. The jars are kept under the user's cache folder.
func Classpath(t testing.TB, artifacts ...string) string {
	t.Helper()
	return classpath(t, artifacts, "")
}

// Jars is Classpath for artifacts that have all that they need inside them.
func Jars(t testing.TB, artifacts ...string) string {
	t.Helper()
	return classpath(t, artifacts, "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>")
}

func classpath(t testing.TB, artifacts []string, exclusions string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	sum := sha256.Sum256([]byte(strings.Join(artifacts, " ")))
	jars := filepath.Join(cache, "weir", fmt.Sprintf("%s-%x", strings.Split(artifacts[0], ":")[1], sum[:4]))
	if _, err := os.Stat(jars); err != nil {
		if err := fetch(t, jars, artifacts, exclusions); err != nil {
			t.Fatalf("fetch %v with Maven: %v", artifacts, err)
		}
	}
	return filepath.Join(jars, "*")
}

// fetch fills the folder jars by a rename, so that tests in other processes never see half of it.
func fetch(t testing.TB, jars string, artifacts []string, exclusions string) error {
	if err := os.MkdirAll(filepath.Dir(jars), 0o750); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(jars), "fetching")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	var pom strings.Builder
	pom.WriteString("<project><modelVersion>4.0.0</modelVersion><groupId>weir</groupId><artifactId>rig</artifactId><version>1</version><dependencies>")
	for _, artifact := range artifacts {
		part := strings.Split(artifact, ":")
		fmt.Fprintf(&pom, "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>%s</dependency>", part[0], part[1], part[2], exclusions)
	}
	pom.WriteString("</dependencies></project>")
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), []byte(pom.String()), 0o600); err != nil {
		return err
	}
	mvn := exec.CommandContext(t.Context(), "mvn", "-B", "-q", "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DoutputDirectory=jars")
	mvn.Dir = work
	if out, err := mvn.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	if err := os.Rename(filepath.Join(work, "jars"), jars); err != nil && !os.IsExist(err) {
		return err
	}
	return nil
}

// A Program is a Java program that a test can kill and start again.
type Program struct {
	t    testing.TB
	args []string
	log  *os.File
	cmd  *exec.Cmd
}

// Java prepares a program. It is killed when the test ends, and a failed test shows the end of its output.
func Java(t testing.TB, classpath string, args ...string) *Program {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "java.log"))
	if err != nil {
		t.Fatal(err)
	}
	quick := []string{"-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Djava.net.preferIPv4Stack=true", "-cp", classpath}
	p := &Program{t: t, args: append(quick, args...), log: log}
	t.Cleanup(func() {
		p.Kill()
		if out, err := os.ReadFile(log.Name()); err == nil && t.Failed() {
			t.Logf("the output of %v ends:\n%s", args, out[max(0, len(out)-6000):])
		}
		_ = log.Close()
	})
	return p
}

// Start starts the program.
func (p *Program) Start() {
	p.t.Helper()
	p.cmd = exec.CommandContext(p.t.Context(), "java", p.args...)
	p.cmd.Stdout, p.cmd.Stderr = p.log, p.log
	if err := p.cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
}

// Run runs the program to its end, which must be a success.
func (p *Program) Run() {
	p.t.Helper()
	p.Start()
	if err := p.cmd.Wait(); err != nil {
		p.t.Fatal(err)
	}
}

// Kill ends the program, if it runs, with SIGKILL.
func (p *Program) Kill() {
	if p.cmd != nil && p.cmd.Process != nil && p.cmd.ProcessState == nil {
		_ = p.cmd.Process.Kill() // It may have ended by itself.
		_ = p.cmd.Wait()
	}
}

// Stop asks the program to end, with SIGTERM, and waits until it has.
func (p *Program) Stop() {
	p.t.Helper()
	if err := p.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
	_ = p.cmd.Wait() // Java's exit status tells of the signal.
}

// PID returns the id of the process that was last started.
func (p *Program) PID() int { return p.cmd.Process.Pid }
