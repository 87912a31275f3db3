/* The anytime-valid empirical-Bernstein bound of docs/bounds.md.

   Each tour gives a gain U >= -tau whose mean is at most 0 if a claim is false. The claim is
   accepted once a fixed mixture of bets on the gains has grown past 1 / alpha (Ville). */
#ifndef TS_CORE_BETS_H
#define TS_CORE_BETS_H

#include <tourstop/certificate.h>

#include "core/goals/goal.h"

enum { TS_LADDER_BETS = 48, TS_AIMED_BETS = 8 };

typedef struct ts_bet {
    double eta, x, log_weight;
    double psi;        /* the price of each squared gain (Fan, Grama and Liu, 2015) */
    double quartic;    /* the price of each fourth power, in the bound that uses them */
    double excess;     /* beta(x): what the gains below -x can add to a tour's mean gain */
    double log_charge; /* log(1 - eta x): the worst that an unfinished tour can turn out */
} ts_bet;

typedef struct ts_bets {
    size_t count;
    double power, log_needed;
    ts_bet items[TS_LADDER_BETS + TS_AIMED_BETS];
} ts_bets;

typedef struct ts_gains {
    double sum, squares;      /* over finished tours */
    double finished, charged; /* how many tours */
    double fourths;           /* the sum of the fourth powers, or 0 if it is not known */
} ts_gains;

/* A lower bound on the sum of log(1 + eta max(U, -x)) over the finished tours. */
double ts_bet_growth(const ts_bet *bet, ts_gains gains);
bool ts_bets_accept(const ts_bets *bets, ts_gains gains);

/* What is known, before any tour, of the claim mu < p about a mean within [0, 1]. */
typedef struct ts_aim {
    enum { TS_AIM_NOWHERE, TS_AIM_THRESHOLD, TS_AIM_WIDTH } kind;
    double level;    /* p, or NaN */
    double gap;      /* the p - mu that a precision goal needs, or NaN */
    bool two_valued; /* the mean is that of an indicator */
} ts_aim;

/* The aim for one end of a quantity's interval. A mean lies within [low, high]. */
ts_aim ts_aim_for(const ts_goal *goal, const ts_quantity *quantity, double low, double high,
                  bool upper_end);
void ts_bets_choose(ts_bets *bets, const ts_certificate *certificate, double alpha, ts_aim aim);

/* The least x >= 1 with beta(x) <= excess. */
double ts_certificate_reach(const ts_certificate *certificate, double excess);

#endif
