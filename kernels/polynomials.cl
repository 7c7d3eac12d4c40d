/* Minimax polynomials p, as build-aux/fit-polynomials.py prints them. */

/// exp_polynomial: single
/* exp(r) = 1 + r + r^2 p(r), fitted on [-0.3467, 0.3468] */
INLINE T FN(exp_polynomial)(T x)
{
    T p = 0x1.6d603ep-10f;
    p = fma(p, x, (T)0x1.122662p-7f);
    p = fma(p, x, (T)0x1.5554dap-5f);
    p = fma(p, x, (T)0x1.5554b2p-3f);
    p = fma(p, x, (T)0x1p-1f);
    return p;
}

/// exp_polynomial: f64
/* exp(r) = 1 + r + r^2 p(r), fitted on [-0.3467, 0.3468] */
INLINE T FN(exp_polynomial)(T x)
{
    T p = 0x1.1f6ce56bf761fp-29;
    p = fma(p, x, (T)0x1.af615707eef5p-26);
    p = fma(p, x, (T)0x1.27e4ddd052c65p-22);
    p = fma(p, x, (T)0x1.71ddf709d2035p-19);
    p = fma(p, x, (T)0x1.a01a01a661e86p-16);
    p = fma(p, x, (T)0x1.a01a01b050c0fp-13);
    p = fma(p, x, (T)0x1.6c16c16c16281p-10);
    p = fma(p, x, (T)0x1.111111110f5e5p-7);
    p = fma(p, x, (T)0x1.5555555555556p-5);
    p = fma(p, x, (T)0x1.5555555555559p-3);
    p = fma(p, x, (T)0x1p-1);
    return p;
}

/// log_polynomial: single
/* log((1 + s) / (1 - s)) = 2 s + s^3 p(s^2), fitted on [0, 0.02944] */
INLINE T FN(log_polynomial)(T x)
{
    T p = 0x1.31e0d8p-2f;
    p = fma(p, x, (T)0x1.995ed4p-2f);
    p = fma(p, x, (T)0x1.55557ap-1f);
    return p;
}

/// log_polynomial: f64
/* log((1 + s) / (1 - s)) = 2 s + s^3 p(s^2), fitted on [0, 0.02944] */
INLINE T FN(log_polynomial)(T x)
{
    T p = 0x1.2f044b6b4cb4ap-3;
    p = fma(p, x, (T)0x1.39a1db9cce2d2p-3);
    p = fma(p, x, (T)0x1.74663d622bb85p-3);
    p = fma(p, x, (T)0x1.c71c5212687c8p-3);
    p = fma(p, x, (T)0x1.24924941e331p-2);
    p = fma(p, x, (T)0x1.999999997ff04p-2);
    p = fma(p, x, (T)0x1.5555555555592p-1);
    return p;
}

/// fine_log_polynomial: single
/* log((1 + s) / (1 - s)) = 2 s + 2 s^3 / 3 + s^5 p(s^2), fitted on [0, 0.02944] */
INLINE T FN(fine_log_polynomial)(T x)
{
    T p = 0x1.dfa264p-3f;
    p = fma(p, x, (T)0x1.24527cp-2f);
    p = fma(p, x, (T)0x1.999ap-2f);
    return p;
}

/// fine_log_polynomial: f64
/* log((1 + s) / (1 - s)) = 2 s + 2 s^3 / 3 + s^5 p(s^2), fitted on [0, 0.02944] */
INLINE T FN(fine_log_polynomial)(T x)
{
    T p = 0x1.eac63700b4ccdp-4;
    p = fma(p, x, (T)0x1.de3d63cb5b446p-4);
    p = fma(p, x, (T)0x1.11206f71f294ep-3);
    p = fma(p, x, (T)0x1.3b1364c7e97abp-3);
    p = fma(p, x, (T)0x1.745d182959fb6p-3);
    p = fma(p, x, (T)0x1.c71c71c5968c3p-3);
    p = fma(p, x, (T)0x1.2492492492f51p-2);
    p = fma(p, x, (T)0x1.9999999999996p-2);
    return p;
}

/// sin_polynomial: single
/* sin(r) = r + r^3 p(r^2), fitted on [0, 0.7] */
INLINE T FN(sin_polynomial)(T x)
{
    T p = -0x1.985b8ap-13f;
    p = fma(p, x, (T)0x1.110478p-7f);
    p = fma(p, x, (T)-0x1.55553ep-3f);
    return p;
}

/// sin_polynomial: f64
/* sin(r) = r + r^3 p(r^2), fitted on [0, 0.62] */
INLINE T FN(sin_polynomial)(T x)
{
    T p = 0x1.5d88ee03a1406p-33;
    p = fma(p, x, (T)-0x1.ae5e44729c9eep-26);
    p = fma(p, x, (T)0x1.71de354debfc9p-19);
    p = fma(p, x, (T)-0x1.a01a019be321ap-13);
    p = fma(p, x, (T)0x1.111111110f716p-7);
    p = fma(p, x, (T)-0x1.5555555555548p-3);
    return p;
}

/// cos_polynomial: single
/* cos(r) = 1 + r^2 p(r^2), fitted on [0, 0.7] */
INLINE T FN(cos_polynomial)(T x)
{
    T p = 0x1.993618p-16f;
    p = fma(p, x, (T)-0x1.6c09b4p-10f);
    p = fma(p, x, (T)0x1.555546p-5f);
    p = fma(p, x, (T)-0x1p-1f);
    return p;
}

/// cos_polynomial: f64
/* cos(r) = 1 + r^2 p(r^2), fitted on [0, 0.62] */
INLINE T FN(cos_polynomial)(T x)
{
    T p = -0x1.8fa3c39ac968ap-37;
    p = fma(p, x, (T)0x1.1ee9d79502598p-29);
    p = fma(p, x, (T)-0x1.27e4f7ed03e94p-22);
    p = fma(p, x, (T)0x1.a01a019c8b2c8p-16);
    p = fma(p, x, (T)-0x1.6c16c16c15003p-10);
    p = fma(p, x, (T)0x1.555555555554bp-5);
    p = fma(p, x, (T)-0x1p-1);
    return p;
}

/// erf_polynomial: single
/* erf(x) = x + x p(x^2), fitted on [0, 1] */
INLINE T FN(erf_polynomial)(T x)
{
    T p = 0x1.4c346p-14f;
    p = fma(p, x, (T)-0x1.a50b1p-11f);
    p = fma(p, x, (T)0x1.542e1p-8f);
    p = fma(p, x, (T)-0x1.b7fe9p-6f);
    p = fma(p, x, (T)0x1.ce2d5p-4f);
    p = fma(p, x, (T)-0x1.81274p-2f);
    p = fma(p, x, (T)0x1.06eba8p-3f);
    return p;
}

/// erf_polynomial: f64
/* erf(x) = x + x p(x^2), fitted on [0, 1] */
INLINE T FN(erf_polynomial)(T x)
{
    T p = -0x1.a0691601f10ccp-31;
    p = fma(p, x, (T)0x1.d344fa6d4d33ep-27);
    p = fma(p, x, (T)-0x1.5b7725b54e0b8p-23);
    p = fma(p, x, (T)0x1.b968070fd1c85p-20);
    p = fma(p, x, (T)-0x1.f4c7de21e8414p-17);
    p = fma(p, x, (T)0x1.f9a291d892ff1p-14);
    p = fma(p, x, (T)-0x1.c02dae88485f3p-11);
    p = fma(p, x, (T)0x1.565bccedcccf8p-8);
    p = fma(p, x, (T)-0x1.b82ce311a2d86p-6);
    p = fma(p, x, (T)0x1.ce2f21a03f787p-4);
    p = fma(p, x, (T)-0x1.812746b03799cp-2);
    p = fma(p, x, (T)0x1.06eba8214db68p-3);
    return p;
}

/// erfc_polynomial: single
/* erfc(x) = exp(p(x - 1)), fitted on [0, 3] */
INLINE T FN(erfc_polynomial)(T x)
{
    T p = 0x1.7a3bep-14f;
    p = fma(p, x, (T)-0x1.844d56p-10f);
    p = fma(p, x, (T)0x1.35c01cp-7f);
    p = fma(p, x, (T)-0x1.520532p-5f);
    p = fma(p, x, (T)-0x1.afb44ap-1f);
    p = fma(p, x, (T)-0x1.51c988p+1f);
    p = fma(p, x, (T)-0x1.d97fcp+0f);
    return p;
}

/// erfc_polynomial: f64
/* erfc(x) = exp(p(x - 1)), fitted on [0, 5] */
INLINE T FN(erfc_polynomial)(T x)
{
    T p = 0x1.2cf647122308dp-36;
    p = fma(p, x, (T)-0x1.87626e005c3f9p-32);
    p = fma(p, x, (T)0x1.aeb7eed55bb2ep-29);
    p = fma(p, x, (T)-0x1.ced7079466487p-27);
    p = fma(p, x, (T)0x1.c0946501cb706p-28);
    p = fma(p, x, (T)0x1.42a571fe99cbbp-22);
    p = fma(p, x, (T)-0x1.2f8bd7d88023cp-19);
    p = fma(p, x, (T)0x1.48d5256de1548p-17);
    p = fma(p, x, (T)-0x1.c9e1ac9f68571p-16);
    p = fma(p, x, (T)0x1.b9fcfa620bce6p-16);
    p = fma(p, x, (T)0x1.f1a6da19df542p-13);
    p = fma(p, x, (T)-0x1.033f34c09f8e2p-9);
    p = fma(p, x, (T)0x1.48c9d204ad061p-7);
    p = fma(p, x, (T)-0x1.5477f090d659ap-5);
    p = fma(p, x, (T)-0x1.afabc11a31cbp-1);
    p = fma(p, x, (T)-0x1.51c9b0006c19ap+1);
    p = fma(p, x, (T)-0x1.d97fbf27aa2a2p+0);
    return p;
}

/// normal_tail_polynomial: single
/* erfc(x / sqrt(2)) / 2 = exp(-x^2 / 2) p((x - 3) / (x + 3)) / (x + 3), fitted on [-1, 0.67] */
INLINE T FN(normal_tail_polynomial)(T x)
{
    T p = -0x1.10f198p-12f;
    p = fma(p, x, (T)-0x1.d4b8dap-11f);
    p = fma(p, x, (T)0x1.19ad04p-10f);
    p = fma(p, x, (T)0x1.c562e4p-8f);
    p = fma(p, x, (T)-0x1.576ebcp-7f);
    p = fma(p, x, (T)-0x1.831d56p-5f);
    p = fma(p, x, (T)0x1.d7148p-3f);
    p = fma(p, x, (T)-0x1.04c734p-1f);
    p = fma(p, x, (T)0x1.754a74p-1f);
    return p;
}

/// normal_tail_polynomial: f64
/* erfc(x / sqrt(2)) / 2 = exp(-x^2 / 2) p((x - 3) / (x + 3)) / (x + 3), fitted on [-1, 0.87] */
INLINE T FN(normal_tail_polynomial)(T x)
{
    T p = -0x1.fe1089dfb2605p-28;
    p = fma(p, x, (T)-0x1.19a79dce694cp-28);
    p = fma(p, x, (T)0x1.2dfb6d9dba468p-24);
    p = fma(p, x, (T)0x1.9c12ecf4801a9p-24);
    p = fma(p, x, (T)-0x1.e8d101fa815dp-23);
    p = fma(p, x, (T)-0x1.5d03e43019ac6p-21);
    p = fma(p, x, (T)-0x1.540de9f487cefp-25);
    p = fma(p, x, (T)0x1.3413f1b5f5e01p-19);
    p = fma(p, x, (T)0x1.ecb7dd7845208p-19);
    p = fma(p, x, (T)-0x1.da7f1d200a2afp-19);
    p = fma(p, x, (T)-0x1.5b5313ed78772p-16);
    p = fma(p, x, (T)-0x1.bc48dddb7955fp-17);
    p = fma(p, x, (T)0x1.4a943b95077c7p-14);
    p = fma(p, x, (T)0x1.43c9536d116cfp-13);
    p = fma(p, x, (T)-0x1.0d0a14029cc16p-12);
    p = fma(p, x, (T)-0x1.12285ca1315b5p-10);
    p = fma(p, x, (T)0x1.0d608d91d2845p-10);
    p = fma(p, x, (T)0x1.c8f52c2770dfep-8);
    p = fma(p, x, (T)-0x1.56d8e3d98eaa1p-7);
    p = fma(p, x, (T)-0x1.832dbf6986d31p-5);
    p = fma(p, x, (T)0x1.d71387c655479p-3);
    p = fma(p, x, (T)-0x1.04c7295a48f5p-1);
    p = fma(p, x, (T)0x1.754a751a56f48p-1);
    return p;
}
