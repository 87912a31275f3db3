"""Any Stan model, sampled until every parameter mixes: with_cmdstanpy.py MODEL.stan DATA.json"""

import sys

import tourstop
from cmdstanpy import CmdStanModel

model = CmdStanModel(stan_file=sys.argv[1])
fit = tourstop.cmdstanpy.sample(model, sys.argv[2], until=["ess >= 1000", "rhat < 1.01"], seed=1)

print(tourstop.result(fit))
print(fit.summary())
