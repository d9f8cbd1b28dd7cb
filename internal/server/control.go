package server

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// Past these rates the timers would spin or never fire.
const minClockRate, maxClockRate = 0.001, 1000

// obey answers each line of control with a line that starts with ok or error.
func (p *process) obey(control io.Reader, answers io.Writer) {
	for lines := bufio.NewScanner(control); lines.Scan(); {
		command, argument, _ := strings.Cut(strings.TrimSpace(lines.Text()), " ")
		if command == "" {
			continue
		}
		p.mu.Lock()
		facts, err := p.carryOut(command, strings.TrimSpace(argument))
		if command == "power-loss" && p.ctx.Err() == nil {
			// The program may end as soon as Run returns, so Run waits for the answer.
			p.tasks.Go(func() { answer(answers, command, facts, err) })
			p.stop(errPowerLoss)
			p.mu.Unlock()
			return
		}
		p.mu.Unlock()
		answer(answers, command, facts, err)
	}
}

func answer(answers io.Writer, command, facts string, err error) {
	if err != nil {
		fmt.Fprintf(answers, "error %s: %v\n", command, err)
	} else {
		fmt.Fprintln(answers, strings.TrimSpace("ok "+facts))
	}
}

func (p *process) carryOut(command, argument string) (facts string, err error) {
	if p.ctx.Err() != nil {
		return "", errors.New("the server has stopped")
	}
	if command != "status" {
		p.log.Info("injecting a fault", "command", command, "argument", argument)
	}
	switch command {
	case "slow-sync":
		return "", withDuration(argument, p.fs.setSlow)
	case "clock-jump":
		return "", withDuration(argument, func(offset time.Duration) { p.clock.offset = offset })
	case "clock-rate":
		return "", p.setClockRate(argument)
	case "disk-full":
		if argument != "on" && argument != "off" {
			return "", fmt.Errorf("want on or off, not %q", argument)
		}
		p.fs.setFull(argument == "on")
		return "", nil
	case "power-loss":
		dropped, err := p.fs.losePower()
		return fmt.Sprintf("dropped_bytes=%d", dropped+p.queue.Bytes()), err
	case "status":
		return fmt.Sprintf("slow_syncs=%d clock_offset_ms=%d clock_rate=%g ticks=%d",
			p.fs.countSlowSyncs(), p.clock.offset.Milliseconds(), p.clock.rate, p.clock.Now()/p.cfg.Tick), nil
	default:
		return "", errors.New("want slow-sync, disk-full, clock-jump, clock-rate, power-loss or status")
	}
}

func withDuration(argument string, use func(time.Duration)) error {
	d, err := time.ParseDuration(argument)
	if err == nil {
		use(d)
	}
	return err
}

func (p *process) setClockRate(argument string) error {
	rate, err := strconv.ParseFloat(argument, 64)
	if inRange := rate >= minClockRate && rate <= maxClockRate; err != nil || !inRange {
		return fmt.Errorf("want a number from %v to %v, not %q", minClockRate, maxClockRate, argument)
	}
	p.clock.setRate(rate)
	p.timer.Reset(0) // It is then set again, at the new rate.
	return nil
}
