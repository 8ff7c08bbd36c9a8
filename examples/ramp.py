"""Raise Γ through the transition and lower it again, and plot the mean order against Γ."""

import matplotlib.pyplot as plt
import numpy as np

from quasi2d import Simulation, VibratedBox, analyze

simulation = Simulation(VibratedBox(gamma=1.5, side=30, height=1.81))
simulation.run(300)
rising_gammas = np.linspace(1.5, 5.5, 9)

figure, ax = plt.subplots(layout="constrained")
for label, gammas in {"rising": rising_gammas, "falling": rising_gammas[::-1]}.items():
    mean_orders = []
    for gamma in gammas:
        simulation.gamma = gamma
        simulation.run(400)
        mean_orders.append(analyze(simulation.frames(20)).frames["mean_order"].mean())
    ax.plot(gammas, mean_orders, "o-", label=label)
ax.set(xlabel="Γ", ylabel="⟨|Q4|⟩")
ax.legend()
figure.savefig("ramp.png")
print("Wrote ramp.png")
