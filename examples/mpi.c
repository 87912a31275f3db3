/* Each rank runs one chain of the pump model, and all stop on one decision. The ranks never talk to
   each other: each takes its chain's number from the MPI or Slurm environment.

       tourstop run --until 'mean(beta) +- 0.002' -- mpirun -n 64 ./mpi */
#include <mpi.h>
#include <stdio.h>

#include <tourstop/client.h>

#include "models/pump.h"

int main(int argc, char **argv) {
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    ts_chain *chain = ts_attach(&(ts_attach_options){
        .names = pump_model.columns, .count = pump_model.count, .from_cluster = true});
    rng random = rng_seeded(1, (uint64_t)rank + 1);
    double state[MODEL_STATE];
    pump_init(state);
    int stopped = 0, all_stopped;
    for (long i = 0; i < 10000000 && !stopped; i++) {
        double regen = pump_step(state, &random);
        stopped = ts_push(chain, state, regen);
    }
    ts_detach(chain);

    MPI_Reduce(&stopped, &all_stopped, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("%d of %d ranks were told to stop\n", all_stopped, ranks);
    MPI_Finalize();
    return 0;
}
