"""The engine on one core: against LAMMPS, in other boxes, and at other sizes.

The two sides of each comparison alternate, so that machine load affects both equally.
"""

import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from quasi2d import Simulation, VibratedBox
from quasi2d.simulate.observables import COLLISION_TOTALS
from quasi2d.validation.physics.lammps import run_lammps

PRESET = VibratedBox(gamma=5)
OTHER_BOXES = {
    "Γ = 1.5": replace(PRESET, gamma=1.5),
    "Γ = 15": replace(PRESET, gamma=15),
    "walls, height 1.94": replace(PRESET, preset="paper"),
    "`experiment`": replace(PRESET, preset="experiment"),
    "mixture, diameters 1 : 0.5": replace(PRESET, species=("1:1:0.5", "0.5:0.125:0.5")),
    "polydispersity 0.05": replace(PRESET, polydispersity=0.05),
    "dilute: 2000 spheres": replace(PRESET, particles=2000),
    "dense: 15,000 spheres": replace(PRESET, particles=15_000),
    "height 3, 20,000 spheres": replace(PRESET, height=3, particles=20_000),
    "restitution 0.7": replace(PRESET, restitution=0.7),
    "1035 spheres": replace(PRESET, side=30),
    "115,040 spheres": replace(PRESET, side=100 * 10**0.5),
}


def _time_simulation(simulation: Simulation, seconds: float) -> tuple[float, float]:
    """Run for `seconds`, and return cycles per second and nanoseconds per collision."""
    initial_totals, first_cycle, start = simulation.totals, simulation.cycle, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        simulation.run(1)
    collisions = sum(simulation.totals[name] - initial_totals[name] for name in COLLISION_TOTALS)
    return (simulation.cycle - first_cycle) / elapsed, 1e9 * elapsed / collisions


def _compare_with_lammps(preset: Simulation) -> None:
    engine_timings, lammps_rates = [], []
    for _ in range(9):
        engine_timings.append(_time_simulation(preset, 2))
        lammps_rates.append(2 / run_lammps(PRESET, 2, start=preset.state).seconds)
    rate, cost = (statistics.median(column) for column in zip(*engine_timings, strict=True))
    lammps_rate = statistics.median(lammps_rates)
    print(
        "| N = 11504, Γ = 5 | Cycles per second | Range "
        "| Million collisions per second | × LAMMPS |"
    )
    print("|---|---|---|---|---|")
    rate_range = f"{min(engine_timings)[0]:.0f} to {max(engine_timings)[0]:.0f}"
    print(f"| quasi2d | {rate:.1f} | {rate_range} | {1e3 / cost:.1f} | {rate / lammps_rate:.0f} |")
    print(
        f"| LAMMPS | {lammps_rate:.2f} "
        f"| {min(lammps_rates):.2f} to {max(lammps_rates):.2f} | | 1 |\n"
    )


def _measure_box(box: VibratedBox, preset: Simulation, cycles: int) -> str:
    """Return the table cells of `box`, after a warm-up of `cycles`."""
    simulation = Simulation(box)
    simulation.run(cycles)
    timings = [
        (*_time_simulation(simulation, 0.4), _time_simulation(preset, 0.2)[1]) for _ in range(3)
    ]
    rate, cost, ratio = (
        statistics.median(column)
        for column in zip(
            *((rate, cost, cost / preset_cost) for rate, cost, preset_cost in timings), strict=True
        )
    )
    return f"{rate:.3g} | {cost:.0f} | {ratio:.2f}"


def _measure_million_spheres() -> tuple[str, float]:
    """Return the table cells and the peak memory in MB."""
    preset = Simulation(PRESET)
    preset.run(10)
    row = _measure_box(replace(PRESET, side=932.4, particles=1_000_000), preset, 1)
    return row, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def main() -> None:
    preset = Simulation(PRESET)
    preset.run(100)
    _compare_with_lammps(preset)
    print("| Box | Cycles per second | ns per collision | ÷ the preset's |\n|---|---|---|---|")
    for name, box in OTHER_BOXES.items():
        print(f"| {name} | {_measure_box(box, preset, 8)} |", flush=True)
    with ProcessPoolExecutor(1) as executor:
        row, megabytes = executor.submit(_measure_million_spheres).result()
    print(f"| a million spheres (peak {megabytes:.0f} MB) | {row} |")
